package dev.sluice.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.Scratch;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Base64;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A PostgreSQL server whose self-signed certificate is for 127.0.0.1. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DatabaseTlsTest {
    private static final String PASSWORD = "throwaway";

    private final Postgres server = new Postgres();
    private final String url = server.newDatabase();
    private final Path folder = Scratch.folder("tls");
    private final Path certificate = folder.resolve("server.crt");
    private final String realHome = System.getProperty("user.home");
    private SSLContext realTrust;
    private KeyStore keys;
    private Path home;

    @BeforeAll
    void turnTlsOn() throws Exception {
        realTrust = SSLContext.getDefault();
        Path store = folder.resolve("server.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        String options = "-genkeypair -alias db -keyalg EC -dname CN=db -ext san=ip:127.0.0.1 -storepass " + PASSWORD;
        var command = Stream.concat(Stream.of(keytool, "-keystore", store.toString()), Stream.of(options.split(" ")));
        assertThat(new ProcessBuilder(command.toList()).start().waitFor()).isZero();
        keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
        Path key = folder.resolve("server.key");
        writePem(key, "PRIVATE KEY", keys.getKey("db", PASSWORD.toCharArray()).getEncoded());
        writePem(certificate, "CERTIFICATE", keys.getCertificate("db").getEncoded());
        try (Connection connection = Postgres.connect(url);
                Statement statement = connection.createStatement()) {
            statement.execute("ALTER SYSTEM SET ssl_key_file = '" + key + "'");
            statement.execute("ALTER SYSTEM SET ssl_cert_file = '" + certificate + "'");
            statement.execute("ALTER SYSTEM SET ssl = on");
        }
        server.restart();
    }

    @BeforeEach
    void moveHome() {
        home = Scratch.folder("home");
        System.setProperty("user.home", home.toString());
    }

    @AfterEach
    void restore() {
        System.setProperty("user.home", realHome);
        SSLContext.setDefault(realTrust);
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void theTrustStoreDecidesWhenNoRootIsNamed() throws Exception {
        assertThatThrownBy(() -> isEncrypted(url + "?sslmode=verify-full")).hasMessageContaining("PKIX");

        addToTrustStore();

        assertThat(isEncrypted(url + "?sslmode=verify-full")).isTrue();
        assertThat(isEncrypted(url + "?sslrootcert=system&sslmode=verify-full")).isTrue();
        assertThat(isEncrypted(url + "?ssl=true")).isTrue();
    }

    @Test
    void aTrustedCertificateMustStillNameTheHost() throws Exception {
        addToTrustStore();

        assertThatThrownBy(() -> isEncrypted(url.replace("127.0.0.1", "localhost") + "?sslmode=verify-full"))
                .hasMessageContaining("hostname localhost");
    }

    @Test
    void aNamedRootTakesThePlaceOfTheTrustStore() throws Exception {
        assertThat(isEncrypted(url + "?sslmode=verify-full&sslrootcert=" + certificate))
                .isTrue();

        addToTrustStore();
        assertThatThrownBy(() -> isEncrypted(url + "?sslmode=verify-full&sslrootcert=" + home.resolve("mistyped")))
                .hasMessageContaining("mistyped");
    }

    @Test
    void aRootInItsUsualPlaceIsUsed() throws Exception {
        Files.copy(
                certificate, Files.createDirectory(home.resolve(".postgresql")).resolve("root.crt"));

        assertThat(isEncrypted(url + "?sslmode=verify-full")).isTrue();
    }

    private void addToTrustStore() throws Exception {
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(keys);
        var context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        SSLContext.setDefault(context);
    }

    private static boolean isEncrypted(String url) throws SQLException {
        try (Connection connection = new PostgresDatabase(URI.create(url)).connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")) {
            return row.next() && row.getBoolean(1);
        }
    }

    private static void writePem(Path file, String kind, byte[] der) throws Exception {
        String body = Base64.getMimeEncoder().encodeToString(der);
        Files.writeString(file, "-----BEGIN " + kind + "-----\n" + body + "\n-----END " + kind + "-----\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    }
}
