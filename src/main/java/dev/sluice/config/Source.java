package dev.sluice.config;

import io.quarkus.runtime.configuration.ConfigurationException;
import io.smallrye.config.ConfigMappings.ConfigClass;
import io.smallrye.config.ConfigValidationException;
import io.smallrye.config.Expressions;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/**
 * Fills in {@link SluiceConfig} from the operator's variables and properties. It stands between them and the mapping
 * because SmallRye, left alone, changes secrets that hold {@code $} or {@code \}, drops the variables of a provider
 * whose name has two words, and quotes a wrong value in its errors.
 */
public final class Source {
    static final String PROVIDERS = "sluice.providers.";

    private static final String DEFAULT = "default";
    private static final String OPENAI_URL = "https://api.openai.com/v1";
    private static final String ANY_PROVIDER = PROVIDERS + "*.";
    private static final String ANY_ITEM = "[*]";

    /** SmallRye's report of a converter's complaint. The value stands between the two groups. */
    private static final Pattern COMPLAINT =
            Pattern.compile("(?s)config property ([\\w.-]+).* whilst being converted (must .*)");

    private final Config config;
    private final Set<String> declared =
            ConfigClass.configClass(SluiceConfig.class).getProperties().keySet();

    public Source(Config config) {
        this.config = config;
    }

    /** Quarkus prints this exception's message alone. */
    public static ConfigurationException wrong(String property, String complaint) {
        String variable = property.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "_");
        String name = property.startsWith(PROVIDERS) ? property + " (" + variable + ")" : variable;
        return new ConfigurationException(name + " " + complaint);
    }

    SluiceConfig read() {
        Map<String, String> values = new HashMap<>();
        declared.stream()
                .filter(property -> !property.contains("*"))
                .forEach(property -> copy(property, property, values));
        List<String> providerSettings = declared.stream()
                .filter(property -> property.startsWith(ANY_PROVIDER) && !property.endsWith(ANY_ITEM))
                .map(property -> property.substring(ANY_PROVIDER.length()))
                .filter(setting -> !setting.equals("name") && !setting.equals("simulated"))
                .sorted()
                .toList();
        for (String name : providerNames(providerSettings)) {
            String prefix = PROVIDERS + name + ".";
            values.put(prefix + "name", name);
            providerSettings.forEach(setting -> copy(prefix + setting, ANY_PROVIDER + setting, values));
            if (name.equals(DEFAULT)
                    && (values.containsKey(prefix + "api-key") || values.containsKey(prefix + "api-key-file"))) {
                values.putIfAbsent(prefix + "base-url", OPENAI_URL);
            }
            if (!values.containsKey(prefix + "base-url")) {
                throw wrong(origin(prefix + "base-url"), "must be set.");
            }
        }
        try {
            return map(values);
        } catch (ConfigValidationException e) {
            Matcher problem = COMPLAINT.matcher(e.getProblem(0).getMessage());
            throw problem.find()
                    ? wrong(origin(problem.group(1)), problem.group(2))
                    : new ConfigurationException("A setting of Sluice's is missing or has the wrong form.");
        }
    }

    /** Maps the values as they are, with no expansion. */
    static SluiceConfig map(Map<String, String> values) {
        return new SmallRyeConfigBuilder()
                .withSources(new PropertiesConfigSource(values, "settings", 100))
                .withMapping(SluiceConfig.class)
                .build()
                .getConfigMapping(SluiceConfig.class);
    }

    /** A list is passed item by item, since SmallRye's own splitting drops backslashes. */
    private void copy(String property, String declaredAs, Map<String, String> values) {
        String text = text(origin(property));
        if (text != null && declared.contains(declaredAs + ANY_ITEM)) {
            String[] items = text.split(",", -1);
            for (int i = 0; i < items.length; i++) {
                if (!items[i].isBlank()) {
                    values.put(property + "[" + i + "]", items[i].strip());
                }
            }
        } else if (text != null) {
            values.put(property, text);
        }
    }

    /** Where a setting is read from: the default provider also answers to OpenAI's own variables. */
    private String origin(String property) {
        String alias = property.replace(PROVIDERS + DEFAULT + ".", "openai.");
        return alias.matches("openai\\.(base-url|api-key)") && text(property) == null ? alias : property;
    }

    /** In a variable's name nothing marks where the provider's name ends, so it is whatever precedes a setting. */
    private Set<String> providerNames(List<String> settings) {
        Pattern form = Pattern.compile("sluice-providers-(.+?)-(" + String.join("|", settings) + ")");
        Set<String> names = new TreeSet<>();
        for (String property : config.getPropertyNames()) {
            // One spelling for properties and environment variables.
            String plain = property.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-");
            if (plain.startsWith("sluice-providers-") && text(property) != null) {
                Matcher parts = form.matcher(plain);
                if (!parts.matches()) {
                    String listed = String.join(", ", settings).replaceFirst(", ([^,]+)$", " and $1");
                    throw wrong(property, "is not a setting; a provider has " + listed + ".");
                }
                if (property.startsWith(PROVIDERS) && !property.matches("[a-z0-9.-]+")) {
                    throw wrong(property, "must be written in lower-case letters, digits and hyphens.");
                }
                names.add(parts.group(1));
            }
        }
        if (text("openai.base-url") != null || text("openai.api-key") != null) {
            names.add(DEFAULT);
        }
        return names;
    }

    /** Null if the setting is unset or blank. */
    @Nullable
    String text(String property) {
        // Expanding also turns $$ into $, which would change a password.
        String value = Expressions.withoutExpansion(
                () -> config.getConfigValue(property).getValue());
        if (value != null && value.contains("${")) {
            value = config.getConfigValue(property).getValue();
            // SmallRye takes a value that it cannot expand for unset, which for the API keys would let everyone in.
            if (value == null) {
                throw wrong(property, "holds ${, which must begin the name of a setting or variable that is set.");
            }
        }
        return value == null || value.isBlank() ? null : value.strip();
    }
}
