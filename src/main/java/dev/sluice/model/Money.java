package dev.sluice.model;

import java.math.BigDecimal;
import java.math.RoundingMode;

/**
 * An exact amount of US dollars. It is two integers because one {@code long} cannot hold both a cheap token at half price
 * and the sum of years.
 *
 * @param attos the fraction of a dollar, in units of 10^-18, and never negative
 */
public record Money(long dollars, long attos) implements Comparable<Money> {
    public static final int DECIMALS = 18;
    public static final long ATTOS_A_DOLLAR = 1_000_000_000_000_000_000L;
    public static final Money ZERO = new Money(0, 0);

    private static final long ATTOS_A_PICO = 1_000_000;
    private static final long PICOS_A_DOLLAR = ATTOS_A_DOLLAR / ATTOS_A_PICO;

    /** Carries whole dollars out of the fraction. */
    public Money {
        dollars += Math.floorDiv(attos, ATTOS_A_DOLLAR);
        attos = Math.floorMod(attos, ATTOS_A_DOLLAR);
    }

    public static Money of(BigDecimal amount) {
        BigDecimal whole = amount.setScale(0, RoundingMode.FLOOR);
        BigDecimal fraction = amount.subtract(whole).setScale(DECIMALS, RoundingMode.HALF_EVEN);
        return new Money(whole.longValueExact(), fraction.unscaledValue().longValueExact());
    }

    /** From units of 10^-12 dollars. */
    public static Money ofPicos(long picos) {
        return new Money(picos / PICOS_A_DOLLAR, picos % PICOS_A_DOLLAR * ATTOS_A_PICO);
    }

    /** In units of 10^-12 dollars, rounded up. Past about nine million dollars it is {@link Long#MAX_VALUE}. */
    public long ceilPicos() {
        return dollars >= Long.MAX_VALUE / PICOS_A_DOLLAR
                ? Long.MAX_VALUE
                : dollars * PICOS_A_DOLLAR + (attos + ATTOS_A_PICO - 1) / ATTOS_A_PICO;
    }

    public Money plus(Money other) {
        return new Money(dollars + other.dollars, attos + other.attos);
    }

    public Money minus(Money other) {
        return new Money(dollars - other.dollars, attos - other.attos);
    }

    /** So many parts of a whole, rounded down. */
    public Money part(long parts, long whole) {
        return of(decimal()
                .multiply(BigDecimal.valueOf(parts))
                .divide(BigDecimal.valueOf(whole), DECIMALS, RoundingMode.FLOOR));
    }

    /** In dollars, with no trailing zeros. */
    public BigDecimal decimal() {
        return BigDecimal.valueOf(attos, DECIMALS).stripTrailingZeros().add(BigDecimal.valueOf(dollars));
    }

    /** For an estimate or a metric, and never for a sum that must be exact. */
    public double approximate() {
        return (double) dollars + (double) attos / (double) ATTOS_A_DOLLAR;
    }

    @Override
    public int compareTo(Money other) {
        return dollars == other.dollars ? Long.compare(attos, other.attos) : Long.compare(dollars, other.dollars);
    }

    @Override
    public String toString() {
        return "$" + decimal().toPlainString();
    }
}
