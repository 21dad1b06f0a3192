package dev.sluice.pipeline.digest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.pipeline.digest.PartSizes.Reading;
import org.junit.jupiter.api.Test;

class PartSizesTest {
    private final PartSizes sizes = new PartSizes(8000);

    private static Reading document(int hash) {
        return new Reading("m", hash);
    }

    private void needs(int document, int tokens) {
        sizes.tooLarge(document(document), 2 * tokens);
        sizes.answered(document(document), tokens);
    }

    @Test
    void twoDocumentsSetAModelsSizeAndOneDoesNot() {
        needs(1, 1000);
        needs(1, 1000);
        assertThat(sizes.of(document(1))).isEqualTo(1000);
        assertThat(sizes.of(document(3))).isEqualTo(8000);

        needs(2, 2000);
        assertThat(sizes.of(document(3))).isEqualTo(2000);
        assertThat(sizes.of(new Reading("other", 3))).isEqualTo(8000);
    }

    @Test
    void aTrialAtFullSizeUndoesWhatTwoDenseDocumentsTaught() {
        needs(1, 1000);
        needs(2, 1000);

        assertThat(sizes.of(document(16))).isEqualTo(8000);
        sizes.answered(document(16), 7900);
        needs(3, 1000);

        assertThat(sizes.of(document(4))).isEqualTo(7900);
    }
}
