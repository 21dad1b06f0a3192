package dev.sluice.pipeline.steps.template;

import com.samskivert.mustache.BasicCollector;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.MustacheException;
import dev.sluice.support.ApiError;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A Mustache template whose names were checked against a step's {@link Scope}. Any thread may render it. */
public final class Template {
    private static final int MAX_LENGTH = 250_000;

    private static final Mustache.Compiler MUSTACHE = Mustache.compiler()
            .escapeHTML(false)
            .withFormatter(value -> value instanceof Rendering.Context context ? context.print() : value.toString())
            // The library's own collector would look names up by reflection.
            .withCollector(new BasicCollector() {
                @Override
                public @Nullable Iterator<?> toIterator(Object value) {
                    return value instanceof Rendering.Context context ? context.turns() : null;
                }

                @Override
                public <K, V> Map<K, V> createFetcherCache() {
                    return new ConcurrentHashMap<>();
                }
            });

    /** How much one rendering may write, and how many names and turns of loops it may go through. */
    public record Limits(int characters, int work) {}

    private final com.samskivert.mustache.Template compiled;
    private final Scope scope;
    private final Map<String, Path> paths;
    private final int turnCost;

    /** Throws a {@link ApiError} that names {@code field} and what is wrong in it. */
    public Template(String source, String field, Scope scope) {
        if (source.length() > MAX_LENGTH) {
            throw ApiError.badField(field, "is longer than " + MAX_LENGTH + " characters");
        }
        this.compiled = compile(source, field);
        this.scope = scope;
        this.paths = TemplateCheck.run(compiled, source, field, scope);
        // A turn may pass any number of comments, which cannot be counted one by one.
        this.turnCost = 1 + source.length() / 1000;
    }

    private static com.samskivert.mustache.Template compile(String source, String field) {
        try {
            return MUSTACHE.compile(source);
        } catch (MustacheException e) {
            throw ApiError.badField(field, "is not a valid Mustache template: " + e.getMessage());
        } catch (IndexOutOfBoundsException e) {
            throw ApiError.badField(field, "is not a valid Mustache template: it has an empty tag");
        }
    }

    /** Whether it reads the same for every row. */
    public boolean isConstant() {
        return paths.isEmpty();
    }

    /** Null if it would pass a limit. */
    public @Nullable String render(Values values, Limits limits) {
        return new Rendering(values, scope, paths, limits, turnCost).of(compiled);
    }
}
