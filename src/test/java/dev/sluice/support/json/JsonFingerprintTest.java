package dev.sluice.support.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonFingerprintTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"a":1,"b":{"c":[],"d":null}} | { "b": {"d":null, "c":[ ]}, "a":1 } | true
            [1, 100, 0, 0.5]              | [1.0, 1e2, -0.0, 5E-1]              | true
            [0.1]                         | [0.10000000000000001]               | true
            [9007199254740993]            | [9007199254740993.0]                | true
            [1e99999999999]               | [ 1e99999999999 ]                   | true
            {"é":"/é"}                    | {"\\u00e9":"\\/\\u00E9"}            | true
            [9007199254740993]            | [9007199254740992]                  | false
            [123456789012345678901234567] | [123456789012345678901234568]       | false
            [0.1]                         | [0.2]                               | false
            [1]                           | ["1"]                               | false
            [true]                        | [false]                             | false
            [1,2]                         | [2,1]                               | false
            [[1],2]                       | [[1,2]]                             | false
            [1,[2]]                       | [[1,2]]                             | false
            ["ab","c"]                    | ["a","bc"]                          | false
            ["\\ud800"]                   | ["\\ud801"]                         | false
            {"a":1,"b":2}                 | {"a":2,"b":1}                       | false
            {"a":null}                    | {}                                  | false
            {"a":{}}                      | {"a":[]}                            | false
            """)
    void onlyWhatADocumentSaysCounts(String first, String second, boolean same) {
        assertThat(same(first, second)).isEqualTo(same);
    }

    @Test
    void aLongStringIsTheSameWhereverItsSlicesEnd() {
        String plain = "[\"" + "é😀x".repeat(30_000) + "\"]";
        String escaped = "[\"" + "\\u00e9\\ud83d\\ude00x".repeat(30_000) + "\"]";

        assertThat(same(plain, escaped)).isTrue();
        assertThat(same(plain, escaped.replace("x\"", "y\""))).isFalse();
    }

    private static boolean same(String first, String second) {
        return JsonFingerprint.same(first.getBytes(UTF_8), second.getBytes(UTF_8));
    }
}
