import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * A small JSON reader and writer, as the standard library has none. The value is null, or a
 * Boolean, Double, String, List or Map. Asking for the wrong one throws.
 */
record Json(Object value) {
    static Json parse(String line) {
        Reader reader = new Reader(line);
        Object value = reader.value();
        if (!line.substring(reader.at).isBlank()) throw reader.error();
        return new Json(value);
    }

    boolean isNull() {
        return value == null;
    }

    boolean flag() {
        return (Boolean) value;
    }

    double number() {
        return ((Number) value).doubleValue();
    }

    int integer() {
        return ((Number) value).intValue();
    }

    String text() {
        return (String) value;
    }

    List<Json> items() {
        return ((List<?>) value).stream().map(Json::new).toList();
    }

    /** A missing field is null. */
    Json get(String name) {
        return new Json(((Map<?, ?>) value).get(name));
    }

    static String write(Object value) {
        if (value instanceof Json json) return write(json.value);
        if (value instanceof String text) return quote(text);
        if (value instanceof Double number && number == number.longValue()) {
            return Long.toString(number.longValue());
        }
        if (value instanceof List<?> items) {
            StringJoiner out = new StringJoiner(",", "[", "]");
            for (Object item : items) out.add(write(item));
            return out.toString();
        }
        if (value instanceof Map<?, ?> fields) {
            StringJoiner out = new StringJoiner(",", "{", "}");
            fields.forEach((name, field) -> out.add(quote(name.toString()) + ":" + write(field)));
            return out.toString();
        }
        return String.valueOf(value);
    }

    private static String quote(String text) {
        StringBuilder out = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\') out.append(String.format("\\u%04x", (int) c));
            else out.append(c);
        }
        return out.append('"').toString();
    }

    private static final class Reader {
        private final String line;
        private int at;

        Reader(String line) {
            this.line = line;
        }

        Object value() {
            if (take("\"")) return restOfText();
            if (take("null")) return null;
            if (take("true")) return true;
            if (take("false")) return false;
            if (take("[")) {
                List<Object> items = new ArrayList<>();
                while (!take("]")) {
                    if (!items.isEmpty()) expect(",");
                    items.add(value());
                }
                return items;
            }
            if (take("{")) {
                Map<String, Object> fields = new LinkedHashMap<>();
                while (!take("}")) {
                    if (!fields.isEmpty()) expect(",");
                    expect("\"");
                    String name = restOfText();
                    expect(":");
                    fields.put(name, value());
                }
                return fields;
            }
            int from = at;
            while (at < line.length() && "+-.0123456789eE".indexOf(line.charAt(at)) >= 0) at++;
            if (at == from) throw error();
            return Double.valueOf(line.substring(from, at));
        }

        private String restOfText() {
            StringBuilder text = new StringBuilder();
            for (char c; (c = next()) != '"'; ) text.append(c == '\\' ? escaped() : c);
            return text.toString();
        }

        private char escaped() {
            char letter = next();
            if (letter == 'u') {
                char[] digits = {next(), next(), next(), next()};
                return (char) Integer.parseInt(new String(digits), 16);
            }
            int index = "\"\\/bfnrt".indexOf(letter);
            if (index < 0) throw error();
            return "\"\\/\b\f\n\r\t".charAt(index);
        }

        private char next() {
            if (at == line.length()) throw error();
            return line.charAt(at++);
        }

        private boolean take(String token) {
            while (at < line.length() && line.charAt(at) <= ' ') at++;
            boolean found = line.startsWith(token, at);
            if (found) at += token.length();
            return found;
        }

        private void expect(String token) {
            if (!take(token)) throw error();
        }

        IllegalArgumentException error() {
            return new IllegalArgumentException("bad JSON at column " + at);
        }
    }
}
