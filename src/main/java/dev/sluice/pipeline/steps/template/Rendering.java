package dev.sluice.pipeline.steps.template;

import com.fasterxml.jackson.databind.JsonNode;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.MustacheException;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.io.Writer;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of a template, which stops at its limits. It looks names up as {@link TemplateCheck} foresaw. */
final class Rendering extends Writer {
    private static final class PastLimit extends IOException {
        private static final long serialVersionUID = 1L;
    }

    private final StringBuilder text = new StringBuilder();
    private final Values values;
    private final Scope scope;
    private final Map<String, Path> paths;
    private final Template.Limits limits;
    private final int turnCost;
    private long work;

    Rendering(Values values, Scope scope, Map<String, Path> paths, Template.Limits limits, int turnCost) {
        this.values = values;
        this.scope = scope;
        this.paths = paths;
        this.limits = limits;
        this.turnCost = turnCost;
    }

    @Nullable
    String of(com.samskivert.mustache.Template template) {
        try {
            template.execute((Mustache.CustomContext) this::inRow, this);
            return text.toString();
        } catch (MustacheException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof PastLimit) {
                    return null;
                }
            }
            throw e;
        }
    }

    private Context inRow(String name) {
        Path path = pathOf(name);
        return reach(values.at(path), scope.start(path), path, 1);
    }

    private Path pathOf(String name) {
        spend(1);
        return Objects.requireNonNull(paths.get(name));
    }

    private Context reach(JsonNode value, @Nullable Outline start, Path path, int from) {
        Outline outline = start;
        for (int i = from; i < path.length() && outline != null; i++) {
            outline = outline.part(path.part(i));
        }
        return new Context(value, outline == null ? Outline.ANYTHING : outline);
    }

    private void spend(long cost) {
        work += cost;
        if (work > limits.work()) {
            throw new MustacheException(new PastLimit());
        }
    }

    /** A value as the template sees it. */
    final class Context implements Mustache.CustomContext {
        private final JsonNode value;
        private final Outline outline;

        private Context(JsonNode value, Outline outline) {
            this.value = value;
            this.outline = outline;
        }

        /** Null sends the search outward. An optional field that was left out must not find a column of its name. */
        @Override
        public @Nullable Context get(String name) {
            Path path = pathOf(name);
            boolean here = outline.names(path.part(0)) || (outline.isOpen() && value.has(path.part(0)));
            return here ? reach(path.follow(value, 0), outline, path, 0) : null;
        }

        /** The turns of a section over this value, or null for one turn with the value itself. */
        @Nullable
        Iterator<Context> turns() {
            spend(turnCost * (value.isArray() ? value.size() + 1L : 1));
            if (!value.isArray()) {
                return Values.holds(value) ? null : Collections.emptyIterator();
            }
            Outline item = outline.inSection();
            return value.valueStream().map(each -> new Context(each, item)).iterator();
        }

        /** JSON goes straight to the output, so that a value past the limit is never built whole. */
        String print() {
            spend(1);
            if (value.isTextual() || value.isMissingNode()) {
                return value.asText();
            }
            try {
                Json.MAPPER.writeValue(Rendering.this, value);
                return "";
            } catch (IOException e) {
                throw new MustacheException(e);
            }
        }
    }

    @Override
    public void write(String string, int offset, int length) throws IOException {
        makeRoom(length);
        text.append(length == string.length() ? string : string.substring(offset, offset + length));
    }

    @Override
    public void write(char[] chars, int offset, int length) throws IOException {
        makeRoom(length);
        text.append(chars, offset, length);
    }

    private void makeRoom(int length) throws PastLimit {
        if (length > limits.characters() - text.length()) {
            throw new PastLimit();
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
