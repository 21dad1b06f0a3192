package dev.sluice.model;

/** What must be known of a request to schedule it: its model, its likely tokens and the size of its body. */
public record RequestEstimate(String model, TokenDemand demand, int bytes) {}
