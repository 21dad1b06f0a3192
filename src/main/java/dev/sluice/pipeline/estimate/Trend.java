package dev.sluice.pipeline.estimate;

/**
 * How a quantity grows with a size, learned from a few cases: a line through their mean. A mean alone would be wrong
 * whenever the trial's rows are shorter or longer than the rest.
 *
 * <pre>
 * fitted = the least-squares slope, each case weighted by 1 ÷ size, since larger ones scatter more
 * usual  = mean ÷ mean size for a proportional quantity, and 0 for a flat one
 * slope  = usual + (fitted − usual) × max(0, 1 − (standard error ÷ (fitted − usual))²)
 * </pre>
 *
 * The last line keeps the usual slope unless the cases clearly say otherwise.
 */
public final class Trend {
    private final boolean proportional;
    private int cases;

    // Weighted sums, with x for the size and y for the quantity.
    private double w;
    private double wx;
    private double wy;
    private double wxx;
    private double wxy;
    private double wyy;

    private Trend(boolean proportional) {
        this.proportional = proportional;
    }

    public static Trend proportional() {
        return new Trend(true);
    }

    public static Trend flat() {
        return new Trend(false);
    }

    /** A case that is the mean of so many. */
    public void add(double size, double quantity, double many) {
        double x = Math.max(1, size);
        double weight = many / x;
        cases++;
        w += weight;
        wx += weight * x;
        wy += weight * quantity;
        wxx += weight * x * x;
        wxy += weight * x * quantity;
        wyy += weight * quantity * quantity;
    }

    public boolean learned() {
        return cases > 0;
    }

    public double at(double size, double untilLearned) {
        if (cases == 0) {
            return untilLearned;
        }
        double meanSize = wxx / wx;
        double mean = wxy / wx;
        return Math.max(0, mean + slope(proportional ? mean / meanSize : 0) * (Math.max(1, size) - meanSize));
    }

    private double slope(double usual) {
        double spread = wxx - wx * wx / w;
        // Sizes within a few percent of each other tell nothing of others.
        if (cases < 3 || spread < 1e-4 * wxx) {
            return usual;
        }
        double fitted = (wxy - wx * wy / w) / spread;
        double variance = Math.max(0, wyy - wy * wy / w - fitted * fitted * spread) / (cases - 2) / spread;
        double gap = fitted - usual;
        return gap * gap <= variance ? usual : Math.max(0, fitted - variance / gap);
    }
}
