package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The samples that Prometheus would hold after scraping some replicas. */
public record Scrape(List<String> samples) {
    public static Scrape of(Client... replicas) {
        return new Scrape(Stream.of(replicas)
                .map(replica -> replica.with("Accept", "text/plain").get("/q/metrics"))
                .peek(answer -> assertThat(answer.status()).isEqualTo(200))
                .map(Answer::text)
                .flatMap(String::lines)
                .filter(line -> !line.startsWith("#"))
                .toList());
    }

    /** A metric's samples that have these labels: names and values in turn. */
    public List<String> series(String metric, String... labels) {
        return samples.stream()
                .filter(sample -> sample.startsWith(metric + "{") || sample.startsWith(metric + " "))
                .filter(sample -> IntStream.range(0, labels.length / 2)
                        .allMatch(i -> sample.contains(labels[2 * i] + "=\"" + labels[2 * i + 1] + "\"")))
                .toList();
    }

    /** Fails if there is nothing to sum. */
    public double sum(String metric, String... labels) {
        List<String> series = series(metric, labels);
        assertThat(series).as("%s %s", metric, List.of(labels)).isNotEmpty();
        return series.stream()
                .mapToDouble(sample -> Double.parseDouble(sample.substring(sample.lastIndexOf(' ') + 1)))
                .sum();
    }
}
