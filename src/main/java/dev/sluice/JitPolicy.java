package dev.sluice;

import io.quarkus.runtime.ImageMode;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jboss.logging.Logger;

/**
 * On a JVM with one or two processors, keeps the optimising compiler to the code that computes. Inlining its way
 * through the HTTP and reactive layers takes it a whole core for about the first hundred thousand tasks, which is
 * more than most backlogs have. docs/performance.md has the gain and the price.
 */
final class JitPolicy {
    private static final Logger LOG = Logger.getLogger(JitPolicy.class);
    private static final int FEW_PROCESSORS = 2;

    /** Code that loops over bytes, rows or numbers, and calls little else. */
    private static final String DIRECTIVES = """
            [{match: ["java/lang/String*.*", "java/util/HashMap*.*", "java/util/Tree*.*", "java/util/regex/*.*",
                      "java/time/*.*", "com/sun/crypto/*.*", "sun/security/*.*",
                      "com/fasterxml/*.*", "org/postgresql/*.*", "org/sqlite/*.*", "io/micrometer/*.*",
                      "io/netty/buffer/*.*", "io/netty/util/internal/*.*", "io/netty/util/AsciiString.*",
                      "io/netty/handler/codec/DefaultHeaders.*", "io/netty/handler/codec/http/HttpHeader*.*",
                      "io/netty/handler/codec/http/HttpObjectDecoder*.*",
                      "io/vertx/core/http/impl/headers/*.*", "io/vertx/core/net/impl/pool/*.*",
                      "dev/sluice/task/*.*", "dev/sluice/quota/*.*", "dev/sluice/store/Bulk*.*",
                      "dev/sluice/queue/RecordReader.*", "dev/sluice/pipeline/digest/*.*"],
              c2: {Exclude: false}},
             {match: "*.*", c2: {Exclude: true}}]""";

    private JitPolicy() {}

    static void apply() {
        if (ImageMode.current() != ImageMode.JVM || Runtime.getRuntime().availableProcessors() > FEW_PROCESSORS) {
            return;
        }
        try {
            Path file = Files.writeString(Files.createTempFile("sluice-jit", ".json"), DIRECTIVES);
            try {
                ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "compilerDirectivesAdd",
                                new Object[] {new String[] {file.toString()}},
                                new String[] {String[].class.getName()});
            } finally {
                Files.delete(file);
            }
        } catch (IOException | JMException e) {
            LOG.debug("This JVM takes no compiler directives.", e);
        }
    }
}
