package dev.sluice.support.schema;

import com.networknt.schema.Error;
import com.networknt.schema.ExecutionConfig;
import com.networknt.schema.ExecutionContext;
import java.util.function.Supplier;

/** One validation, which ends when it has cost too much: references can make a small schema take exponential time. */
final class Effort extends ExecutionContext {
    /** In evaluations of one keyword. */
    private static final long ALLOWED = 500_000;

    private static final int ERROR_COST = 10;
    private static final int REGEX_STEPS_PER_KEYWORD = 50;
    private static final int MAX_DEPTH = 300;

    /** The validator does not hand its context to regular expressions. */
    private static final ThreadLocal<Effort> CURRENT = new ThreadLocal<>();

    static final class Exhausted extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Exhausted() {
            super(null, null, false, false);
        }
    }

    private long spent;

    Effort(ExecutionConfig config) {
        super(config);
    }

    <T> T on(Supplier<T> validation) {
        CURRENT.set(this);
        try {
            return validation.get();
        } finally {
            CURRENT.remove();
        }
    }

    static void spendOnRegex(long steps) {
        CURRENT.get().spend(steps / REGEX_STEPS_PER_KEYWORD);
    }

    @Override
    public void evaluationPathAddLast(String keyword) {
        spend(1);
        super.evaluationPathAddLast(keyword);
    }

    @Override
    public void evaluationPathAddLast(int branch) {
        spend(1);
        super.evaluationPathAddLast(branch);
    }

    @Override
    public void addError(Error error) {
        spend(ERROR_COST);
        super.addError(error);
    }

    private void spend(long cost) {
        spent += cost;
        if (spent > ALLOWED || getEvaluationSchema().size() > MAX_DEPTH) {
            throw new Exhausted();
        }
    }
}
