package dev.sluice.config;

/** The {@code name} under which one provider knows what callers ask for as {@code model}. */
public record ModelAlias(String model, String name) {}
