// A small JSON reader and writer, as the standard library has none.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

class Json {
public:
    using Array = std::vector<Json>;
    using Object = std::map<std::string, Json>;

    Json() = default;
    Json(bool flag) : value(flag) {}
    Json(int number) : value(static_cast<double>(number)) {}
    Json(double number) : value(number) {}
    Json(const char* text) : value(std::string(text)) {}
    Json(std::string text) : value(std::move(text)) {}
    Json(Array items) : value(std::move(items)) {}
    Json(Object fields) : value(std::move(fields)) {}

    // Each of these throws if the value is of another type.
    bool flag() const { return std::get<bool>(value); }
    double number() const { return std::get<double>(value); }
    int integer() const { return static_cast<int>(number()); }
    const std::string& text() const { return std::get<std::string>(value); }
    const Array& items() const { return std::get<Array>(value); }
    const Object& fields() const { return std::get<Object>(value); }

    bool is_null() const { return std::holds_alternative<std::monostate>(value); }

    // A missing field is null.
    const Json& operator[](const std::string& name) const {
        static const Json null;
        auto found = fields().find(name);
        return found == fields().end() ? null : found->second;
    }

    static Json parse(const std::string& line) {
        const char* at = line.c_str();
        Json parsed = read(at);
        if (peek(at)) fail(at);
        return parsed;
    }

    std::string dump() const {
        if (is_null()) return "null";
        if (std::holds_alternative<bool>(value)) return flag() ? "true" : "false";
        if (std::holds_alternative<double>(value)) return format("%.17g", number());
        if (std::holds_alternative<std::string>(value)) return quote(text());
        std::string out;
        if (std::holds_alternative<Array>(value)) {
            for (const Json& item : items()) out += (out.empty() ? "" : ",") + item.dump();
            return "[" + out + "]";
        }
        for (const auto& [name, field] : fields())
            out += (out.empty() ? "" : ",") + quote(name) + ":" + field.dump();
        return "{" + out + "}";
    }

private:
    std::variant<std::monostate, bool, double, std::string, Array, Object> value;

    template <typename Number>
    static std::string format(const char* pattern, Number number) {
        char buffer[32];
        std::snprintf(buffer, sizeof buffer, pattern, number);
        return buffer;
    }

    static std::string quote(const std::string& text) {
        std::string out = "\"";
        for (unsigned char c : text) {
            if (c < ' ' || c == '"' || c == '\\') out += format("\\u%04x", c);
            else out += static_cast<char>(c);
        }
        return out + '"';
    }

    [[noreturn]] static void fail(const char* at) {
        throw std::runtime_error("bad JSON at: " + std::string(at).substr(0, 40));
    }

    static char peek(const char*& at) {
        while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') ++at;
        return *at;
    }

    static bool take(const char*& at, std::string_view token) {
        peek(at);
        for (std::size_t i = 0; i < token.size(); ++i)
            if (at[i] != token[i]) return false;
        at += token.size();
        return true;
    }

    static void expect(const char*& at, std::string_view token) {
        if (!take(at, token)) fail(at);
    }

    static Json read(const char*& at) {
        if (peek(at) == '"') return read_text(at);
        if (take(at, "null")) return Json();
        if (take(at, "true")) return true;
        if (take(at, "false")) return false;
        if (take(at, "[")) {
            Array items;
            while (!take(at, "]")) {
                if (!items.empty()) expect(at, ",");
                items.push_back(read(at));
            }
            return items;
        }
        if (take(at, "{")) {
            Object fields;
            while (!take(at, "}")) {
                if (!fields.empty()) expect(at, ",");
                std::string name = read_text(at);
                expect(at, ":");
                fields[name] = read(at);
            }
            return fields;
        }
        char* end;
        double number = std::strtod(at, &end);
        if (end == at) fail(at);
        at = end;
        return number;
    }

    static std::string read_text(const char*& at) {
        constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
        expect(at, "\"");
        std::string text;
        while (*at != '"') {
            if (!*at) fail(at);
            if (*at != '\\') {
                text += *at++;
            } else if (auto index = letters.find(at[1]); index != letters.npos) {
                text += meanings[index];
                at += 2;
            } else {
                unsigned code = read_code_unit(at);
                if (code >> 10 == 0xD800 >> 10)  // The first half of a surrogate pair.
                    code = 0x10000 + ((code & 0x3FF) << 10) + (read_code_unit(at) & 0x3FF);
                append_utf8(text, code);
            }
        }
        ++at;
        return text;
    }

    static unsigned read_code_unit(const char*& at) {
        expect(at, "\\u");
        std::string digits;
        while (digits.size() < 4 && *at) digits += *at++;
        return static_cast<unsigned>(std::stoul(digits, nullptr, 16));
    }

    static void append_utf8(std::string& text, unsigned code) {
        constexpr unsigned lead[] = {0x00, 0xC0, 0xE0, 0xF0};
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text += static_cast<char>(lead[more] | code >> 6 * more);
        while (more--) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
    }
};
