package dev.sluice.faults;

import dev.sluice.testing.StoreFiles;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * What a service has left behind.
 *
 * @param stored every byte of SQLite's files, or every row of PostgreSQL's tables
 * @param findings what is wrong with them or in its log, each starting with its invariant's name
 */
record Remains(String stored, List<String> findings) {
    static Remains ofSqlite(Path folder, List<String> others) {
        String stored = StoreFiles.read(folder);
        List<String> findings = new ArrayList<>(others);
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("sluice.db"));
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("PRAGMA integrity_check")) {
            while (rows.next()) {
                if (!rows.getString(1).equals("ok")) {
                    findings.add("integrity: " + rows.getString(1));
                }
            }
        } catch (SQLException unreadable) {
            findings.add("integrity: " + unreadable.getMessage());
        }
        return new Remains(stored, findings);
    }
}
