package dev.sluice.task;

/** What must be known of a request to schedule it: its model, its likely tokens and the size of its body. */
public record Target(String model, Demand demand, int bytes) {}
