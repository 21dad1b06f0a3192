package dev.sluice.support;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call that Sluice turns down, with the HTTP status that says why. Its message is meant for the caller. */
public final class ApiError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** One thing at fault. {@code line} counts from 1, and is 0 where the body has no lines. */
    public record Fault(
            long line,
            @Nullable String field,
            String message,
            @Nullable String code) {
        public Fault(long line, @Nullable String field, String message) {
            this(line, field, message, null);
        }
    }

    private final int status;
    private final transient List<Fault> faults;

    public ApiError(int status, String message, List<Fault> faults) {
        super(message, null, false, false);
        this.status = status;
        this.faults = faults;
    }

    public ApiError(int status, String message) {
        this(status, message, List.of());
    }

    /** A 400 whose message starts with the field's name. */
    public static ApiError badField(String field, String complaint) {
        String message = field + " " + complaint;
        return new ApiError(400, message, List.of(new Fault(0, field, message)));
    }

    /** One refusal for several faults, whose message tells of the first. */
    public static ApiError of(int status, List<Fault> faults) {
        Fault first = faults.get(0);
        String where = first.line() > 0 ? "Line " + first.line() + ": " : "";
        String others = faults.size() > 1 ? " (and " + (faults.size() - 1) + " more)" : "";
        return new ApiError(status, where + first.message() + others, faults);
    }

    /** The fault of one line of a file. */
    public static ApiError ofLine(int status, long line, String message) {
        return of(status, List.of(new Fault(line, null, message)));
    }

    public static ApiError noSuchTask(String id) {
        return new ApiError(404, "There is no task with the id \"" + id + "\".");
    }

    public int status() {
        return status;
    }

    public List<Fault> faults() {
        return faults;
    }

    public String detail() {
        return String.valueOf(getMessage());
    }

    /** This refusal as the fault of one line of a file. */
    public Fault atLine(long line) {
        return faults.isEmpty()
                ? new Fault(line, null, detail())
                : new Fault(line, faults.get(0).field(), detail(), faults.get(0).code());
    }

    /** This refusal with a code from OpenAI's API. */
    public ApiError coded(String code) {
        return new ApiError(status, detail(), List.of(new Fault(0, atLine(0).field(), detail(), code)));
    }
}
