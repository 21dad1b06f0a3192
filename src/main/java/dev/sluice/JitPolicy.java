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
    private static final String DIRECTIVES = """
            [{match: ["com/fasterxml/*.*", "java/lang/String*.*", "com/sun/crypto/*.*", "sun/security/*.*",
                      "dev/sluice/task/*.*", "dev/sluice/queue/RecordReader.*", "dev/sluice/pipeline/digest/*.*"],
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
