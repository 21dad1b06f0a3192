package dev.sluice.store.db;

import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.AgroalConnectionPoolConfiguration.ConnectionValidator;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.sql.SQLException;
import java.time.Duration;

/**
 * The connections that read. A Quarkus datasource cannot be told which errors are outages, so it would keep connections
 * that are of no more use; and it is configured before Sluice has checked its settings or chosen the demo's folder.
 */
// In a native image, Agroal finds its pool by reflection.
@RegisterForReflection(
        classNames = {"io.agroal.pool.DataSource", "io.agroal.pool.DataSourceProvider"},
        methods = false,
        fields = false)
public final class ReaderPool {
    private static final int READERS = 6;

    private ReaderPool() {}

    public static AgroalDataSource open(Database database) {
        var configuration = new AgroalDataSourceConfigurationSupplier();
        var pool = configuration
                .connectionPoolConfiguration()
                .maxSize(READERS)
                .acquisitionTimeout(Duration.ofSeconds(10))
                .connectionValidator(ConnectionValidator.defaultValidator())
                .idleValidationTimeout(Duration.ofMillis(500))
                .exceptionSorter(database::isOutage);
        var connections = pool.connectionFactoryConfiguration()
                .connectionProviderClass(database.driver().getClass())
                .jdbcUrl(database.url())
                .trackJdbcResources(false);
        database.properties().forEach((name, value) -> {
            switch (name.toString()) {
                case "user" -> connections.principal(new NamePrincipal(value.toString()));
                case "password" -> connections.credential(new SimplePassword(value.toString()));
                default -> connections.jdbcProperty(name.toString(), value.toString());
            }
        });
        try {
            return AgroalDataSource.from(configuration);
        } catch (SQLException e) {
            throw new IllegalStateException("Agroal's pool is not in the build", e);
        }
    }
}
