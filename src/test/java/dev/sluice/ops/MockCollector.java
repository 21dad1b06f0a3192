package dev.sluice.ops;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.KeyValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Takes OTLP over HTTP on loopback. */
final class MockCollector implements AutoCloseable {
    /** {@code whole} is everything that was sent of it, as text. */
    record Span(String trace, String id, String parent, String name, Map<String, String> attributes, String whole) {}

    record Export(@Nullable String authorization, Map<String, String> resource) {}

    final List<Span> spans = new CopyOnWriteArrayList<>();
    final List<Export> exports = new CopyOnWriteArrayList<>();

    private final HttpServer server;

    MockCollector() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/v1/traces", this::receive);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Waits until exactly this many spans match. */
    List<Span> await(int count, Predicate<Span> filter) {
        eventually(() -> assertThat(spans).filteredOn(filter).hasSize(count));
        return spans.stream().filter(filter).toList();
    }

    Span await(String trace, String name) {
        return await(1, span -> span.trace().equals(trace) && span.name().equals(name))
                .get(0);
    }

    private void receive(HttpExchange call) throws IOException {
        for (var source :
                ExportTraceServiceRequest.parseFrom(call.getRequestBody()).getResourceSpansList()) {
            exports.add(new Export(
                    call.getRequestHeaders().getFirst("Authorization"),
                    attributes(source.getResource().getAttributesList())));
            source.getScopeSpansList().stream()
                    .flatMap(scope -> scope.getSpansList().stream())
                    .map(span -> new Span(
                            hex(span.getTraceId()),
                            hex(span.getSpanId()),
                            hex(span.getParentSpanId()),
                            span.getName(),
                            attributes(span.getAttributesList()),
                            span.toString()))
                    .forEach(spans::add);
        }
        call.sendResponseHeaders(200, -1);
        call.close();
    }

    private static Map<String, String> attributes(List<KeyValue> attributes) {
        return attributes.stream()
                .collect(Collectors.toMap(
                        KeyValue::getKey,
                        attribute -> attribute.getValue().hasIntValue()
                                ? String.valueOf(attribute.getValue().getIntValue())
                                : attribute.getValue().getStringValue()));
    }

    private static String hex(ByteString id) {
        return HexFormat.of().formatHex(id.toByteArray());
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
