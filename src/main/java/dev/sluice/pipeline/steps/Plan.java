package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.pipeline.steps.template.Outline;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A caller's {@code steps}, checked and compiled. It never changes, and serves any number of rows and threads. */
public final class Plan {
    public static final int MAX_BYTES = 1 << 20;

    private static final int MAX_STEPS = 50;

    /** A column of the results: a step's whole output, or one top-level {@code property} of it. */
    public record ResultColumn(
            String name, String step, @Nullable String property) {
        /** Its JSON among a row's outputs by step name, if it is there. */
        public byte @Nullable [] valueIn(JsonMembers outputs) {
            byte[] output = outputs.value(step);
            if (output == null || property == null) {
                return output;
            }
            return outputs.kind(step) == JsonToken.START_OBJECT
                    ? new JsonMembers(output, 0, output.length, "A row").value(property)
                    : null;
        }
    }

    private final List<Step> steps;
    private final Map<String, Step> byKey = new HashMap<>();
    private final List<Step> inRunningOrder;
    private final List<ResultColumn> resultColumns;

    private Plan(List<Step> steps, Map<String, Outline> outputs) {
        this.steps = steps;
        steps.forEach(step -> byKey.put(step.key(), step));
        this.inRunningOrder = withAllBefore(steps);
        this.resultColumns = steps.stream()
                .flatMap(step -> columnsOf(step, outputs.getOrDefault(step.key(), Outline.PLAIN)).stream())
                .toList();
    }

    /**
     * Checks all that can be checked without the columns. Throws a {@link ApiError} that names the part at fault,
     * beginning with {@code field}, such as {@code steps}.
     */
    public static Plan parse(JsonNode given, String field) {
        if (!given.isArray() || given.isEmpty() || given.size() > MAX_STEPS) {
            throw ApiError.badField(field, "must be an array of 1 to " + MAX_STEPS + " steps");
        }
        if (Json.bytes(given).length > MAX_BYTES) {
            throw ApiError.badField(field, "is larger than " + MAX_BYTES + " bytes");
        }
        var readers = new ArrayList<StepReader>();
        var outputs = new HashMap<String, Outline>();
        for (JsonNode source : given) {
            String at = field + "[" + readers.size() + "]";
            var reader = new StepReader(source.deepCopy(), at);
            if (outputs.put(reader.key(), reader.output()) != null) {
                throw ApiError.badField(at + ".name", "is " + source.path("name") + ", as an earlier step's is");
            }
            readers.add(reader);
        }
        return new Plan(readers.stream().map(reader -> reader.read(outputs)).toList(), outputs);
    }

    /**
     * Throws a {@link ApiError} if a step uses a name that is no column, or is itself named like one.
     *
     * @param holdsJson whether a column's cells may be objects or arrays, as those of a CSV file never are
     */
    public void check(Collection<String> columns, Predicate<String> holdsJson) {
        var header = new Header(columns);
        for (ResultColumn result : resultColumns) {
            header.refuseTwin(result, Objects.requireNonNull(byKey.get(Path.key(result.step()))));
        }
        steps.forEach(step -> header.checkUses(step, holdsJson, steps));
    }

    /** In the order in which they were written. */
    public List<Step> steps() {
        return steps;
    }

    /** Each step comes after those whose outputs it reads. */
    public List<Step> inRunningOrder() {
        return inRunningOrder;
    }

    /** The step and all whose outputs it reads, directly or not, in running order. */
    public List<Step> upTo(Step step) {
        return withAllBefore(List.of(step));
    }

    /** Each model, with the field that first names it, in running order. Empty if the plan only splits. */
    public Map<String, String> models() {
        var models = new LinkedHashMap<String, String>();
        for (Step step : inRunningOrder) {
            String model = step.model();
            if (model != null) {
                models.putIfAbsent(model, step.field() + ".model");
            }
        }
        return models;
    }

    /** Those of {@code columns} on which the step's output can depend, directly or through earlier steps. */
    public List<String> columnsRead(Step step, Collection<String> columns) {
        var header = new Header(columns);
        var read = new HashSet<String>();
        upTo(step).forEach(each -> each.cells().forEach(use -> read.addAll(header.candidatesFor(use.path()))));
        return columns.stream().filter(read::contains).toList();
    }

    public List<ResultColumn> resultColumns() {
        return resultColumns;
    }

    private static List<ResultColumn> columnsOf(Step step, Outline output) {
        if (output.fieldNames().isEmpty() || output.item() != null) {
            return List.of(new ResultColumn(step.name(), step.name(), null));
        }
        var columns = new ArrayList<ResultColumn>();
        output.fieldNames()
                .forEach(
                        property -> columns.add(new ResultColumn(step.name() + "." + property, step.name(), property)));
        if (output.isOpen()) {
            // The fields that the schema does not name would be lost otherwise.
            columns.add(new ResultColumn(step.name(), step.name(), null));
        }
        return columns;
    }

    private List<Step> withAllBefore(List<Step> wanted) {
        var placed = new LinkedHashMap<String, Step>();
        wanted.forEach(step -> place(step, new ArrayList<>(), placed));
        return List.copyOf(placed.values());
    }

    private void place(Step step, List<String> waiting, Map<String, Step> placed) {
        if (placed.containsKey(step.key())) {
            return;
        }
        int again = waiting.indexOf(step.name());
        waiting.add(step.name());
        if (again >= 0) {
            throw ApiError.badField(
                    step.field(),
                    "needs its own output: " + String.join(" reads ", waiting.subList(again, waiting.size()))
                            + ". A step cannot have the name of a column");
        }
        Set<String> after = step.after();
        steps.stream().filter(each -> after.contains(each.key())).forEach(each -> place(each, waiting, placed));
        waiting.remove(waiting.size() - 1);
        placed.put(step.key(), step);
    }
}
