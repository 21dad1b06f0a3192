package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PfxOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.stream.Stream;

/** A company's own certificate authority, which signs for the names under {@code corp.test}. */
public final class PrivateAuthority {
    private static final String PASSWORD = "throwaway";

    private final Path folder = Scratch.folder("authority");
    private final Path store = folder.resolve("keys.p12");

    public PrivateAuthority() {
        generate("-alias ca -dname CN=authority -ext bc:c");
    }

    /** Its certificate, in PEM. */
    public Path certificateFile() {
        try {
            byte[] certificate = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray())
                    .getCertificate("ca")
                    .getEncoded();
            return Files.writeString(
                    folder.resolve("ca.pem"),
                    "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
                            .formatted(Base64.getMimeEncoder().encodeToString(certificate)));
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A server whose certificate, good for two days, was issued so many days ago. */
    public HttpServerOptions server(int ageInDays) {
        String alias = "server" + ageInDays;
        generate("-alias %s -signer ca -dname CN=server -ext san=dns:*.corp.test -startdate -%dd -validity 2"
                .formatted(alias, ageInDays));
        return new HttpServerOptions()
                .setSsl(true)
                .setKeyCertOptions(new PfxOptions()
                        .setPath(store.toString())
                        .setPassword(PASSWORD)
                        .setAlias(alias));
    }

    private void generate(String options) {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        String common = "-J-XX:TieredStopAtLevel=1 -genkeypair -keyalg EC -storepass " + PASSWORD + " ";
        var command = Stream.concat(
                Stream.of(keytool, "-keystore", store.toString()), Stream.of((common + options).split(" ")));
        try {
            assertThat(new ProcessBuilder(command.toList())
                            .start()
                            .onExit()
                            .join()
                            .exitValue())
                    .isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
