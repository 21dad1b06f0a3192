package dev.sluice.support;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A call that Sluice turns down, with the HTTP status that says why. Its message is meant for the caller. */
public final class ApiError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** One thing at fault. {@code line} counts from 1, and is 0 where the body has no lines. */
    public record Violation(
            long line,
            @Nullable String field,
            String message,
            @Nullable String code) {
        public Violation(long line, @Nullable String field, String message) {
            this(line, field, message, null);
        }
    }

    private final int status;
    private final transient List<Violation> violations;

    public ApiError(int status, String message, List<Violation> violations) {
        super(message, null, false, false);
        this.status = status;
        this.violations = violations;
    }

    public ApiError(int status, String message) {
        this(status, message, List.of());
    }

    /** A 400 whose message starts with the field's name. */
    public static ApiError badField(String field, String complaint) {
        String message = field + " " + complaint;
        return new ApiError(400, message, List.of(new Violation(0, field, message)));
    }

    /** One error for several violations, whose message tells of the first. */
    public static ApiError of(int status, List<Violation> violations) {
        Violation first = violations.get(0);
        String where = first.line() > 0 ? "Line " + first.line() + ": " : "";
        String others = violations.size() > 1 ? " (and " + (violations.size() - 1) + " more)" : "";
        return new ApiError(status, where + first.message() + others, violations);
    }

    /** The violation of one line of a file. */
    public static ApiError ofLine(int status, long line, String message) {
        return of(status, List.of(new Violation(line, null, message)));
    }

    public static ApiError noSuchTask(String id) {
        return new ApiError(404, "There is no task with the id \"" + id + "\".");
    }

    public int status() {
        return status;
    }

    public List<Violation> violations() {
        return violations;
    }

    public String detail() {
        return String.valueOf(getMessage());
    }

    /** This error as a violation in one line of a file. */
    public Violation atLine(long line) {
        return violations.isEmpty()
                ? new Violation(line, null, detail())
                : new Violation(
                        line,
                        violations.get(0).field(),
                        detail(),
                        violations.get(0).code());
    }

    public ApiError reworded(UnaryOperator<String> change) {
        return new ApiError(
                status,
                change.apply(detail()),
                violations.stream()
                        .map(each ->
                                new Violation(each.line(), each.field(), change.apply(each.message()), each.code()))
                        .toList());
    }

    /** This error with a code from OpenAI's API. */
    public ApiError coded(String code) {
        return new ApiError(status, detail(), List.of(new Violation(0, atLine(0).field(), detail(), code)));
    }
}
