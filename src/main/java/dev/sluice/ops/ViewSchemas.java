package dev.sluice.ops;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.support.json.Views;
import io.quarkus.smallrye.openapi.OpenApiFilter;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.OASFactory;
import org.eclipse.microprofile.openapi.OASFilter;
import org.eclipse.microprofile.openapi.models.OpenAPI;
import org.eclipse.microprofile.openapi.models.media.Schema;
import org.eclipse.microprofile.openapi.models.media.Schema.SchemaType;
import org.jboss.jandex.ClassInfo;
import org.jboss.jandex.IndexView;
import org.jspecify.annotations.Nullable;

/**
 * Makes the generated schemas say what {@link Views} writes. A field is required unless Jackson leaves it out when it
 * is null, and may be null if JSpecify says so. {@code TaskView} is called {@code Task}.
 */
@OpenApiFilter(stages = OpenApiFilter.RunStage.BUILD)
public final class ViewSchemas implements OASFilter {
    private final List<Class<?>> views;

    public ViewSchemas(IndexView index) {
        views = index.getKnownClasses().stream()
                .filter(type -> type.isRecord() && type.name().toString().startsWith("dev.sluice."))
                .<Class<?>>map(ViewSchemas::load)
                .filter(Views::isView)
                .distinct()
                .toList();
    }

    @Override
    public Schema filterSchema(Schema schema) {
        return schema.getRef() == null ? schema : schema.ref(publicName(schema.getRef()));
    }

    @Override
    public void filterOpenAPI(OpenAPI document) {
        Map<String, Schema> generated = document.getComponents().getSchemas();
        Map<String, Schema> renamed = new TreeMap<>();
        generated.forEach((name, schema) -> {
            // The schema of a generic view has its type arguments after its name.
            views.stream()
                    .filter(view -> view.getTypeParameters().length > 0
                            ? name.startsWith(view.getSimpleName())
                            : name.equals(view.getSimpleName()))
                    .forEach(view -> describe(view, schema, generated));
            if (renamed.put(publicName(name), schema) != null) {
                throw new IllegalStateException("Two schemas are called " + publicName(name));
            }
        });
        // Raw JSON has a schema of its own wherever it is used, and SmallRye mistakes Vert.x's types for bodies.
        renamed.keySet().removeIf(name -> name.equals("RawJson") || name.startsWith("io.vertx."));
        document.getComponents().setSchemas(renamed);
    }

    private static void describe(Class<?> view, Schema schema, Map<String, Schema> all) {
        for (RecordComponent field : view.getRecordComponents()) {
            if (field.getAccessor().isAnnotationPresent(JsonUnwrapped.class)) {
                describe(field.getType(), schema, all);
            } else if (!field.getAccessor().isAnnotationPresent(JsonIgnore.class)) {
                describe(field, schema);
            }
            if (field.getType().isEnum()) {
                Objects.requireNonNull(all.get(field.getType().getSimpleName()))
                        .setEnumeration(Stream.of(field.getType().getEnumConstants())
                                .<Object>map(
                                        constant -> ((Enum<?>) constant).name().toLowerCase(Locale.ROOT))
                                .toList());
            }
        }
    }

    private static void describe(RecordComponent field, Schema schema) {
        Class<?> view = field.getDeclaringRecord();
        String name = view.isAnnotationPresent(JsonNaming.class)
                ? new SnakeCaseStrategy().translate(field.getName())
                : field.getName();
        Schema property = Objects.requireNonNull(schema.getProperties().get(name), field::toString);
        if (property.getRef() != null) {
            // SmallRye repeats the type beside a reference, where it would rule out null.
            property.setType(null);
        }
        // Moved to the end, since SmallRye shuffles unwrapped fields.
        schema.removeProperty(name);
        schema.addProperty(name, property);
        boolean nullable = field.getAnnotatedType().isAnnotationPresent(Nullable.class);
        if (nullable
                && (field.getAccessor().isAnnotationPresent(JsonInclude.class)
                        || view.isAnnotationPresent(JsonInclude.class))) {
            return;
        }
        schema.addRequired(name);
        if (nullable && property.getRef() == null) {
            property.addType(SchemaType.NULL);
        } else if (nullable) {
            property.addAnyOf(OASFactory.createSchema().ref(property.getRef()))
                    .addAnyOf(OASFactory.createSchema().addType(SchemaType.NULL))
                    .setRef(null);
        }
    }

    private static String publicName(String name) {
        return name.replace("View", "");
    }

    private static Class<?> load(ClassInfo type) {
        try {
            return Class.forName(type.name().toString(), false, ViewSchemas.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
}
