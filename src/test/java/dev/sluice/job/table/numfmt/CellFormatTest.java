package dev.sluice.job.table.numfmt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The edges that the comparison with LibreOffice in {@code XlsxReadingTest} leaves out. */
class CellFormatTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            General                             | 123456789012345 | 123456789012345
            General                             | 1e300           | 1E+300
            @                                   | -12.5           | -12.5
            0.00                                | 1.005           | 1.01
            0.00                                | -0.001          | 0.00
            [<=9999999]###-####;(###) ###-####  | 5551234         | 555-1234
            [<=9999999]###-####;(###) ###-####  | 2125551234      | (212) 555-1234
            yyyy-mm-dd                          | 1               | 1900-01-01
            yyyy-mm-dd                          | 59              | 1900-02-28
            yyyy-mm-dd                          | -1              | 1899-12-29
            yyyy-mm-dd                          | 20240305        | 20240305
            yyyy-mm-dd hh:mm:ss                 | 45356.999999999 | 2024-03-06 00:00:00
            上午/下午h"时"mm"分"                 | 0.75            | 下午6时00分
            [h]:mm                              | -1.5            | -36:00
            """)
    void showsNumbers(String code, double value, String shown) {
        assertThat(new CellFormat(code).show(value, false)).isEqualTo(shown);
    }

    @Test
    void showsTextInItsSection() {
        assertThat(new CellFormat("0;0;0;\"Ref \"@").show("a1")).isEqualTo("Ref a1");
        assertThat(new CellFormat("_(0_);_(@_)").show(" a1")).isEqualTo(" a1");
    }

    @Test
    void anyCodeShowsAnyNumberInBoundedText() {
        String[] words =
                "0 # ? . , % / ; @ E+ e- \" \\ _ * [ ] [h] [<5] [$ yy m d h s AM/PM General 8 - b aaa".split(" ", -1);
        double[] values = {0, -1, 0.999999, 45356.5, -3e6, Double.MAX_VALUE, Double.MIN_VALUE};
        var random = new Random(12);
        for (int round = 0; round < 5000; round++) {
            var code = new StringBuilder();
            random.ints(random.nextInt(10), 0, words.length).forEach(word -> code.append(words[word]));
            var format = new CellFormat(code.toString());
            for (double value : values) {
                assertThat(format.show(value, round % 2 == 0)).hasSizeLessThan(1000);
            }
        }
    }
}
