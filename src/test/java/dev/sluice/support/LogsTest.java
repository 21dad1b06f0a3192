package dev.sluice.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Bodies;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.LogRecord;
import org.jboss.logging.Logger;
import org.junit.jupiter.api.Test;

class LogsTest {
    @Test
    void quotedTextStaysOnOneLineAndReadsBack() {
        String text = "a\"\\\n\r\t\u0085\u009b\u2028\u202e$1 é";

        String quoted = Logs.quote(text);

        assertThat(quoted).matches("[ -~é]+");
        assertThat(Bodies.parse(quoted).asText()).isEqualTo(text);
    }

    @Test
    void aRepeatedFaultIsLoggedOnceAndWithoutItsMessages() {
        List<LogRecord> logged = new ArrayList<>();
        java.util.logging.Logger target = java.util.logging.Logger.getLogger(LogsTest.class.getName());
        target.setFilter(line -> !logged.add(line));

        for (int i = 0; i < 100; i++) {
            var fault = new IllegalStateException("a prompt", new SQLException("a prompt", "23505"));
            Logs.fault(Logger.getLogger(target.getName()), "It broke.", fault);
        }

        assertThat(logged).hasSize(1);
        var stack = new StringWriter();
        logged.get(0).getThrown().printStackTrace(new PrintWriter(stack));
        assertThat(stack.toString())
                .contains("IllegalStateException", "SQLException, state 23505", "LogsTest.java")
                .doesNotContain("a prompt");
    }
}
