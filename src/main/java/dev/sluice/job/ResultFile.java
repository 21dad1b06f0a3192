package dev.sluice.job;

import dev.sluice.job.table.TableWriter;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.util.List;
import java.util.Locale;

/** Makes a file of results a page at a time, so that no thread waits for the one who downloads it. */
public interface ResultFile {
    enum Format {
        CSV(TableWriter.CSV_MEDIA_TYPE, 0),
        XLSX(TableWriter.XLSX_MEDIA_TYPE, 1 << 20),
        JSONL("application/x-ndjson", 0);

        public final String mediaType;

        /** What its writer holds between pages. */
        public final long heldBytes;

        Format(String mediaType, long heldBytes) {
            this.mediaType = mediaType;
            this.heldBytes = heldBytes;
        }

        public static Format named(String name) {
            for (Format format : values()) {
                if (format.name().toLowerCase(Locale.ROOT).equals(name)) {
                    return format;
                }
            }
            throw ApiError.badField("format", "must be csv, xlsx or jsonl");
        }
    }

    /** The bytes that this page adds to the file, and after the last page its end. */
    List<byte[]> add(JobResults.Page page);

    static ResultFile of(Format format, Sql sql, StoredJob job, JobPlans plans) {
        if (format == Format.JSONL) {
            return page -> Json.pieces(Json.lines(page.rows()));
        }
        Plan plan = plans.load(sql, job.plan());
        return new ResultTable(
                format, TableColumns.of(sql, job).names(), plan == null ? List.of() : plan.resultColumns());
    }
}
