package dev.sluice.quota.ceilings;

/**
 * What the operator allows on a whole provider, whatever its headers say. A limit of 0 is no limit.
 *
 * @param rpm the most requests in any rolling minute
 * @param tpm the most tokens in any rolling minute
 * @param share the part of the learned quota that the backlog may use; live calls are not bound by it
 */
public record Ceilings(int rpm, long tpm, int maxConcurrency, double share) {}
