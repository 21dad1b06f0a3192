package dev.sluice.pipeline.steps.template;

import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.MustacheException;
import com.samskivert.mustache.Template;
import dev.sluice.support.ApiError;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Refuses what a template may not use, and puts each of its names to the step's {@link Scope}. */
final class TemplateCheck implements Mustache.Visitor {
    private static final int MAX_TAGS = 1000;
    private static final int MAX_NESTING = 8;

    private final String field;
    private final Scope scope;
    private final boolean ownDelimiters;
    private final Map<String, Path> paths = new HashMap<>();
    private int tags;

    private TemplateCheck(String source, String field, Scope scope) {
        this.field = field;
        this.scope = scope;
        this.ownDelimiters = source.contains("{{=");
    }

    /** Returns the template's names, parsed. */
    static Map<String, Path> run(Template template, String source, String field, Scope scope) {
        var check = new TemplateCheck(source, field, scope);
        template.visit(check);
        try {
            // A visitor is not told where a section ends, so names are checked by running each section once.
            template.execute(check.new StandIn(null, null, null), Writer.nullWriter());
        } catch (MustacheException e) {
            throw e.getCause() instanceof ApiError refusal ? refusal : e;
        }
        return Map.copyOf(check.paths);
    }

    @Override
    public void visitText(String text) {
        if (!ownDelimiters && text.contains("{{")) {
            throw ApiError.badField(field, "has a {{ that no }} closes");
        }
    }

    @Override
    public void visitVariable(String name) {
        if (++tags > MAX_TAGS) {
            throw ApiError.badField(field, "has more than " + MAX_TAGS + " tags");
        }
        if (name.equals("-first") || name.equals("-last")) {
            throw ApiError.badField(field, "uses " + name + ", which is not part of Mustache");
        }
        paths.computeIfAbsent(name, text -> Scope.path(text, field));
    }

    @Override
    public boolean visitSection(String name) {
        if (name.equals("-index")) {
            throw ApiError.badField(field, "cannot have a section over -index");
        }
        visitVariable(name);
        return true;
    }

    @Override
    public boolean visitInvertedSection(String name) {
        return visitSection(name);
    }

    @Override
    public boolean visitInclude(String name) {
        throw ApiError.badField(field, "uses the partial or block \"" + name + "\", and there are none");
    }

    @Override
    public boolean visitParent(String name) {
        return visitInclude(name);
    }

    @Override
    public boolean visitBlock(String name) {
        return visitInclude(name);
    }

    /** Stands for a value, or for the row if it has neither an outline nor a cell. */
    private final class StandIn implements Mustache.CustomContext, Mustache.InvertibleLambda {
        private final @Nullable Outline outline;
        private final @Nullable Path cell;
        private final @Nullable StandIn outer;

        StandIn(@Nullable Outline outline, @Nullable Path cell, @Nullable StandIn outer) {
            this.outline = outline;
            this.cell = cell;
            this.outer = outer;
        }

        @Override
        public StandIn get(String name) {
            Path path = paths.getOrDefault(name, new Path(name));
            var within = new ArrayList<Path>();
            boolean optional = false;
            for (StandIn context = this; context != null; context = context.outer) {
                if (context.cell != null) {
                    within.add(context.cell);
                } else if (context.outline != null && context.outline.names(path.part(0))) {
                    return new StandIn(Scope.descend(context.outline, path, 0, field), null, null);
                } else if (context.outline != null) {
                    optional |= context.outline.isOpen();
                }
            }
            Outline found = scope.resolve(path, field, List.copyOf(within), optional);
            return new StandIn(found, found == null ? path : null, null);
        }

        @Override
        public void execute(Template.Fragment section, Writer out) {
            refuseTheRow();
            var inner = new StandIn(outline == null ? null : outline.inSection(), cell, (StandIn) section.context());
            if (inner.depth() > MAX_NESTING) {
                throw ApiError.badField(field, "has sections more than " + MAX_NESTING + " deep");
            }
            section.execute(inner, out);
        }

        @Override
        public void executeInverse(Template.Fragment section, Writer out) {
            refuseTheRow();
            section.execute(out);
        }

        /** What a variable's tag prints. */
        @Override
        public String toString() {
            refuseTheRow();
            return "";
        }

        private int depth() {
            return outer == null ? 0 : outer.depth() + 1;
        }

        private void refuseTheRow() {
            if (outline == null && cell == null) {
                throw ApiError.badField(field, "uses {{.}} or {{this}} outside a section; with forEach, use {{item}}");
            }
        }
    }
}
