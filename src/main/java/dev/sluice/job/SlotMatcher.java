package dev.sluice.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.ColumnNames;
import dev.sluice.pipeline.steps.Plan;
import dev.sluice.store.StoreReader;
import dev.sluice.store.jobs.JobRows;
import dev.sluice.store.jobs.JobRows.Entry;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.support.json.JsonFingerprint;
import dev.sluice.support.json.JsonMembers;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds for each row of a new table the row of the old one that gave the steps the same values, whose result it takes
 * over. Among equal rows the first goes to the first. It holds 36 bytes for each old row, in arrays, since as objects a
 * million would not fit a small heap.
 */
final class SlotMatcher {
    static final long NONE = 0;

    private final CellsRead read;
    private final MessageDigest sha256 = JsonFingerprint.sha256();
    private final Map<String, String> folded = new HashMap<>();

    // Old rows are numbered from 1, and each has the first 128 bits of its hash.
    private final long[] high;
    private final long[] low;
    private final long[] slots;
    private final int[] nextEqual;

    /** Open addressing. Each hash has the first of its rows that is not taken yet, or else its last. */
    private final int[] firstEqual;

    private int rows;

    /** Reads the job's table, and blocks meanwhile. */
    SlotMatcher(StoreReader store, StoredJob job, Plan plan) {
        int size = Math.toIntExact(job.rowCount()) + 1;
        read = new CellsRead(plan);
        high = new long[size];
        low = new long[size];
        slots = new long[size];
        nextEqual = new int[size];
        firstEqual = new int[2 * size];
        for (long place = 0; place >= 0; ) {
            long after = place;
            place = store.read(sql -> {
                List<Entry> page = JobRows.after(sql, job.content(), after);
                Map<Long, byte[]> cells = JobRows.cells(sql, job.content(), page);
                page.forEach(row -> add(row.slot(), cells.getOrDefault(row.slot(), new byte[0])));
                return page.isEmpty() ? -1 : page.get(page.size() - 1).place();
            });
        }
        for (int row = rows; row > 0; row--) {
            int bucket = bucketOf(high[row], low[row]);
            nextEqual[row] = firstEqual[bucket];
            firstEqual[bucket] = row;
        }
    }

    private void add(long slot, byte[] cells) {
        ByteBuffer hash = hashOf(cells);
        rows++;
        high[rows] = hash.getLong();
        low[rows] = hash.getLong();
        slots[rows] = slot;
    }

    /** The slot that passes to this row, or {@link #NONE}. */
    long take(byte[] cells) {
        ByteBuffer hash = hashOf(cells);
        int bucket = bucketOf(hash.getLong(), hash.getLong());
        int row = firstEqual[bucket];
        long slot = slots[row];
        slots[row] = NONE;
        if (nextEqual[row] != 0) {
            firstEqual[bucket] = nextEqual[row];
        }
        return slot;
    }

    private int bucketOf(long wantedHigh, long wantedLow) {
        int bucket = Math.floorMod(wantedLow, firstEqual.length);
        for (int row = firstEqual[bucket];
                row != 0 && (high[row] != wantedHigh || low[row] != wantedLow);
                row = firstEqual[bucket]) {
            bucket = (bucket + 1) % firstEqual.length;
        }
        return bucket;
    }

    /** Neither the order and spelling of the columns nor the way in which a text is escaped makes a difference. */
    private ByteBuffer hashOf(byte[] row) {
        JsonMembers cells = CellsRead.cellsOf(row);
        Map<String, String> columns = new TreeMap<>();
        for (String name : cells.names()) {
            if (read.includes(name)) {
                columns.put(folded.computeIfAbsent(name, ColumnNames::fold), name);
            }
        }
        columns.forEach((key, name) -> {
            JsonToken kind = cells.kind(name);
            String text = kind == JsonToken.VALUE_STRING ? cells.text(name) : null;
            byte[] value = text != null ? text.getBytes(UTF_8) : cells.value(name);
            sha256.update((key + '\0' + kind + (value == null ? 0 : value.length) + '\0').getBytes(UTF_8));
            if (value != null) {
                sha256.update(value);
            }
        });
        return ByteBuffer.wrap(sha256.digest());
    }
}
