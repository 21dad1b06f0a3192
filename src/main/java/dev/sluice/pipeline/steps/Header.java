package dev.sluice.pipeline.steps;

import static java.util.stream.Collectors.joining;

import dev.sluice.pipeline.steps.template.CellUse;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A table's columns, as the names in a plan find them. */
final class Header {
    private static final int MAX_LISTED = 30;

    private final Collection<String> columns;
    private final Map<String, List<String>> byKey = new HashMap<>();

    Header(Collection<String> columns) {
        this.columns = columns;
        columns.forEach(column -> byKey.computeIfAbsent(Path.key(column), key -> new ArrayList<>(1))
                .add(column));
    }

    /** The columns in which a path may begin, the longest name first. A row that lacks one falls back on the next. */
    List<String> candidatesFor(Path path) {
        var found = new ArrayList<String>();
        for (int parts = path.length(); parts > 0; parts--) {
            found.addAll(byKey.getOrDefault(path.key(parts), List.of()));
        }
        return found;
    }

    void refuseTwin(Plan.ResultColumn result, Step step) {
        List<String> twins = byKey.getOrDefault(step.key(), byKey.getOrDefault(Path.key(result.name()), List.of()));
        if (!twins.isEmpty()) {
            throw ApiError.badField(
                    step.field() + ".name",
                    "is \"" + step.name() + "\", which clashes with the column \"" + twins.get(0) + "\"");
        }
    }

    void checkUses(Step step, Predicate<String> holdsJson, List<Step> steps) {
        for (CellUse use : step.cells()) {
            List<String> whole = byKey.getOrDefault(use.path().key(use.path().length()), List.of());
            if (whole.size() > 1) {
                throw ApiError.badField(
                        use.field(), "uses \"" + use.path() + "\", which could be any of the columns " + list(whole));
            }
            boolean inJson = candidatesFor(use.path()).stream().anyMatch(holdsJson);
            boolean mayBeField = use.optional()
                    || use.within().stream()
                            .flatMap(cell -> candidatesFor(cell).stream())
                            .anyMatch(holdsJson);
            if (whole.isEmpty() && !inJson && !mayBeField) {
                throw ApiError.badField(
                        use.field(),
                        "uses \"" + use.path() + "\", which is not a column, a step or a field. The columns are "
                                + list(columns) + ", and the steps "
                                + list(steps.stream().map(Step::name).toList()));
            }
            if (use.path().equals(step.forEach()) && !inJson) {
                throw ApiError.badField(
                        use.field(),
                        "names the column \"" + use.path()
                                + "\", which holds no list; a split step makes one of a text");
            }
        }
    }

    private static String list(Collection<String> names) {
        return names.isEmpty()
                ? "none"
                : names.stream()
                        .limit(MAX_LISTED)
                        .map(name -> '"' + name + '"')
                        .collect(joining(", ", "", names.size() > MAX_LISTED ? " and more" : ""));
    }
}
