package dev.sluice.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flyway refuses a store whose migrations have changed since they ran, even by a comment. A release adds its own here. */
class ReleasedMigrationsTest {
    @ParameterizedTest
    @CsvSource({
        "V1__tasks.sql, 074b094d57fe47f74d49800d519e7c258ec6de04a9269e19205b9a455427aeec",
        "V2__notes.sql, c07ba344c2eef7163c9f8dbfeb5bfbdd18cfdc6a53199c8432ad35610ed02c39",
        "V3__uploads.sql, d057f8da5bd946935f07a59265b32c6ef4752099944d40c358372b40d67bac65",
        "V4__callbacks.sql, cfd8cfa78745978173c77d1604d0d9a012e29085bf50ba7e34c6bb418df22d0f",
    })
    void aReleasedMigrationNeverChanges(String file, String sha256) throws IOException, NoSuchAlgorithmException {
        String text = Files.readString(Path.of("src/main/resources/db/migration", file));

        byte[] digest = MessageDigest.getInstance("SHA-256")
                .digest(text.replace("\r\n", "\n").getBytes(UTF_8));

        assertThat(HexFormat.of().formatHex(digest)).isEqualTo(sha256);
    }
}
