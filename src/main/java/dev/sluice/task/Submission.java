package dev.sluice.task;

/** A valid task that is not stored yet. {@code line} is its place in a file, or 0. */
public record Submission(TaskSpec spec, Target first, byte[] input, long line) {}
