package dev.sluice.job;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.job.table.TableWriter;
import dev.sluice.pipeline.steps.Plan.ResultColumn;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Results as a spreadsheet: the table's own columns, those of the steps, and each row's status, error and cost. */
final class ResultTable implements ResultFile {
    private static final List<String> OWN_COLUMNS = List.of("sluice.status", "sluice.error", "sluice.cost");

    /** Lets go of its buffer with each page, since one large row would otherwise be held to the end. */
    private static final class Written extends ByteArrayOutputStream {
        byte[] drain() {
            byte[] page = toByteArray();
            buf = new byte[0];
            count = 0;
            return page;
        }
    }

    private final Format format;
    private final List<String> columns;
    private final List<ResultColumn> results;
    private final Written written = new Written();
    private @Nullable TableWriter table;

    ResultTable(Format format, List<String> columns, List<ResultColumn> results) {
        this.format = format;
        // A file of results may come back as the next job's table.
        this.columns =
                columns.stream().filter(name -> !OWN_COLUMNS.contains(name)).toList();
        this.results = results;
    }

    @Override
    public List<byte[]> add(JobResults.Page page) {
        try {
            TableWriter writer = table != null ? table : begin();
            table = writer;
            for (RowResult row : page.rows()) {
                writer.write(valuesOf(row));
            }
            if (!page.more()) {
                writer.finish();
            }
            return List.of(written.drain());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private TableWriter begin() throws IOException {
        List<String> header = new ArrayList<>(columns);
        results.forEach(result -> header.add(result.name()));
        header.addAll(OWN_COLUMNS);
        return format == Format.CSV ? TableWriter.csv(header, written) : TableWriter.xlsx(header, written);
    }

    private List<byte @Nullable []> valuesOf(RowResult row) {
        List<byte @Nullable []> values = new ArrayList<>();
        JsonMembers cells = CellsRead.cellsOf(row.row().bytes());
        columns.forEach(column -> values.add(cells.value(column)));
        JsonMembers outputs = CellsRead.cellsOf(row.outputs().bytes());
        results.forEach(result -> values.add(result.valueIn(outputs)));
        values.add(text(row.status()));
        values.add(row.error() == null ? null : text(row.error()));
        // A cell cannot say that its number is only a part.
        BigDecimal cost = row.usage().requestsWithoutCost() == 0 ? row.usage().cost() : null;
        values.add(cost == null ? null : cost.toPlainString().getBytes(US_ASCII));
        return values;
    }

    private static byte[] text(String text) {
        return Json.write(json -> json.writeString(text));
    }
}
