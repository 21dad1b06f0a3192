package dev.sluice.quota.facts;

import java.util.List;

/**
 * What a model's quota has in store for its backlog.
 *
 * @param own the limits of the model, announced or learned from refusals
 * @param ceilings the configured limits, which all of the provider's models share
 * @param crowded whether as many requests are in flight as may be, so that their latency sets the pace
 */
public record Outlook(String provider, List<Allowance> own, List<Allowance> ceilings, boolean crowded) {}
