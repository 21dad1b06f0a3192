package dev.sluice.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Tenant;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rows are stored as given, whichever of their columns are empty or the same throughout. */
class BulkStatementTest {
    private record Row(long id, long amount, @Nullable String label) {}

    private static final List<String> LABELS =
            List.of("0", "", "null", "[1]", "1e3", "\"\\u0041\\\"\n", "é€" + Tenant.MARK);

    private static final BulkStatement<Row> INSERT = BulkStatement.<Row>of()
            .number("id", Row::id)
            .number("amount", Row::amount)
            .text("label", Row::label)
            .insertInto("samples");
    private static final BulkStatement<Row> UPDATE = BulkStatement.<Row>of()
            .number("amount", Row::amount)
            .text("label", Row::label)
            .where("id", Row::id)
            .update("samples");

    @ParameterizedTest
    @EnumSource
    void whatIsWrittenIsReadBack(StoreKind kind) throws IOException {
        var random = new Random(1);
        try (var world = new SteppedStore(kind)) {
            world.write(tx -> {
                Sql sql = tx.sql();
                sql.execute("CREATE TABLE samples (id BIGINT PRIMARY KEY, amount BIGINT NOT NULL, label TEXT)");
                for (int round = 0; round < 200; round++) {
                    int count = 1 + random.nextInt(8);
                    List<Row> inserted = draw(count, random);
                    sql.each(INSERT, inserted);
                    assertThat(stored(sql)).isEqualTo(inserted);

                    List<Row> updated = draw(count + 1, random);
                    assertThat(sql.matched(UPDATE, updated).cardinality()).isEqualTo(count);
                    assertThat(stored(sql)).isEqualTo(updated.subList(0, count));
                    sql.update("DELETE FROM samples");
                }
                return true;
            });
        }
    }

    /** Each column is empty in no row, in about half, or in all. */
    private static List<Row> draw(int count, Random random) {
        double amounts = random.nextInt(3) / 2.0;
        double labels = random.nextInt(3) / 2.0;
        int kinds = 1 + random.nextInt(LABELS.size());
        return LongStream.range(0, count)
                .mapToObj(id -> new Row(
                        id,
                        random.nextDouble() < amounts ? random.nextLong() : 0,
                        random.nextDouble() < labels ? LABELS.get(random.nextInt(kinds)) : null))
                .toList();
    }

    private static List<Row> stored(Sql sql) {
        return sql.list(
                "SELECT id, amount, label FROM samples ORDER BY id",
                row -> new Row(row.getLong(1), row.getLong(2), row.getString(3)));
    }
}
