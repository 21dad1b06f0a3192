package dev.sluice;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.type;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

@AnalyzeClasses(packages = "dev.sluice", importOptions = ImportOption.DoNotIncludeTests.class)
class ArchitectureTest {
    /** From the top down. Packages on one line may use each other. The root package wires the rest together. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("dev.sluice"),
            packages("web.api", "web.openai", "ops"),
            packages("web.http"),
            packages("job", "batch", "callback"),
            packages("lifecycle"),
            packages("intake"),
            packages("dispatch"),
            packages("pipeline"),
            packages("notes"),
            packages("tracker"),
            packages("request"),
            packages("provider"),
            packages("quota"),
            packages("cluster"),
            packages("store"),
            packages("config"),
            packages("model"),
            packages("support"));

    @ArchTest
    static void importsRunDownward(JavaClasses code) {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(layers(layer, layer + 1))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(layers(0, layer))
                    .allowEmptyShould(true)
                    .check(code);
        }
    }

    @ArchTest
    static void theQuotasPackagesHaveNoCycle(JavaClasses code) {
        slices().matching("dev.sluice.quota.(*)..").should().beFreeOfCycles().check(code);
    }

    @ArchTest
    static void everyPackageHasALayer(JavaClasses code) {
        classes().should().resideInAnyPackage(layers(0, LAYERS.size())).check(code);
    }

    @ArchTest
    static void langChain4jsInternalsStayInOneAdapter(JavaClasses code) {
        noClasses()
                .that()
                .doNotHaveSimpleName("LangChain4jCodec")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.langchain4j..internal..", "io.quarkiverse.langchain4j..")
                .check(code);
    }

    @ArchTest
    static void onlyTheStoreKnowsSql(JavaClasses code) {
        // Others pass a connection on to the store's tables, and may meet the driver's exception as a cause.
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.sluice.store..")
                .should()
                .accessTargetWhere(targetOwner(type(Sql.class)))
                .orShould()
                .dependOnClassesThat(belongToAnyOf(BulkStatement.class, KeyedStatement.class))
                .orShould()
                .dependOnClassesThat(resideInAnyPackage("java.sql..", "javax.sql..", "org.postgresql..", "org.sqlite..")
                        .and(not(type(SQLException.class))))
                .check(code);
    }

    private static List<String> packages(String... names) {
        return Stream.of(names).map(name -> "dev.sluice." + name + "..").toList();
    }

    private static String[] layers(int from, int to) {
        return LAYERS.subList(from, to).stream().flatMap(List::stream).toArray(String[]::new);
    }
}
