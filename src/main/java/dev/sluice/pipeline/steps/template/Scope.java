package dev.sluice.pipeline.steps.template;

import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The names that one step may use. It checks each use, and keeps what the step turns out to read. */
public final class Scope {
    public static final String ITEM = "item";

    private static final int MAX_NAME_LENGTH = 1000;

    private final String ownKey;
    private final Map<String, Outline> steps;
    private final Set<String> stepsRead = new LinkedHashSet<>();
    private final List<CellUse> cellsRead = new ArrayList<>();
    private @Nullable Outline item;

    /** {@code steps} has the output of every step of the plan, by the {@link Path#key} of its name. */
    public Scope(String ownKey, Map<String, Outline> steps) {
        this.ownKey = ownKey;
        this.steps = steps;
    }

    /** Checks the path of a list, whose items are {@code item} from now on. */
    public Path forEach(String name, String field) {
        Path list = path(name, field);
        Outline outline = resolve(list, field, List.of(), false);
        item = outline == null ? Outline.ANYTHING : outline.item();
        if (item == null) {
            throw ApiError.badField(field, "names \"" + name + "\", which is not a list" + fieldsOf(outline));
        }
        return list;
    }

    public Path condition(String name, String field) {
        Path path = path(name, field);
        resolve(path, field, List.of(), false);
        return path;
    }

    /** The keys of the steps that were used. */
    public Set<String> stepsRead() {
        return stepsRead;
    }

    public List<CellUse> cellsRead() {
        return cellsRead;
    }

    static Path path(String name, String field) {
        if (name.isBlank() || name.length() > MAX_NAME_LENGTH) {
            throw ApiError.badField(field, "needs a name of 1 to " + MAX_NAME_LENGTH + " characters");
        }
        if (name.contains("{{")) {
            throw ApiError.badField(field, "must be a path such as step.field, with no braces");
        }
        return new Path(name);
    }

    /** What a path's first part stands for, or null if it is not {@code item} or a step. */
    @Nullable
    Outline start(Path path) {
        return item != null && path.key(1).equals(ITEM) ? item : steps.get(path.key(1));
    }

    /** Null for a cell, of which nothing is known yet. See {@link CellUse} for the last two arguments. */
    @Nullable
    Outline resolve(Path path, String field, List<Path> within, boolean optional) {
        Outline start = start(path);
        boolean mayBeField = optional || !within.isEmpty();
        if (start == null || (mayBeField && path.key(1).equals(ownKey))) {
            cellsRead.add(new CellUse(path, field, within, optional));
            return null;
        }
        if (steps.containsKey(path.key(1))) {
            stepsRead.add(path.key(1));
        }
        return descend(start, path, 1, field);
    }

    static Outline descend(Outline start, Path path, int from, String field) {
        Outline reached = start;
        for (int i = from; i < path.length(); i++) {
            Outline part = reached.part(path.part(i));
            if (part == null) {
                String holder = path.part(Math.max(0, i - 1));
                String reason = reached.item() != null
                        ? " is a list; go through it with a section or forEach"
                        : " has no field \"" + path.part(i) + "\"" + fieldsOf(reached);
                throw ApiError.badField(field, "uses \"" + path + "\", but " + holder + reason);
            }
            reached = part;
        }
        return reached;
    }

    private static String fieldsOf(@Nullable Outline outline) {
        return outline == null || outline.fieldNames().isEmpty()
                ? ""
                : "; its fields are " + String.join(", ", outline.fieldNames());
    }
}
