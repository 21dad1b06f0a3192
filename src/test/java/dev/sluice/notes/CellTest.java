package dev.sluice.notes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CellTest {
    /** A change here makes every stored sketch misleading, so it needs a migration that sets all notes loose. */
    @Test
    void theStoredFormOfASketchStaysTheSame() {
        var rotation = new Rotation(3);

        byte[] sketch = Cell.sketch(rotation.apply(new float[] {1, 0, 0}), rotation.apply(new float[] {0.6f, 0, 0.8f}));

        assertThat(HexFormat.of().formatHex(sketch))
                .isEqualTo("cdccccbe539c853d2ff9643fa90ac418f6d25b0aeae532a7a93560bc");
    }
}
