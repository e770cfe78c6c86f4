#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "schema/ddl_cursor.h"
#include "schema/ddl_syntax.h"

namespace databuild::schema {
namespace {

Diagnostic UnknownWord(const NameSyntax& word, std::string_view what,
                       const std::vector<std::string>& choices) {
  return Error(codes::kSchemaSyntax, fmt::format("'{}' is not {}", word.text, what),
               SuggestName(word.text, choices), word.at);
}

class Parser : TokenCursor {
 public:
  using TokenCursor::TokenCursor;

  Result<FileSyntax> File() {
    DB_TRY(Block("", 0));
    if (Peek().kind != Token::Kind::kEnd) return Expected("a declaration");
    return std::move(file_);
  }

 private:
  Status Block(const std::string& outer, int depth) {
    DB_TRY(CheckDepth(depth));
    std::string name_space = outer;
    while (Peek().kind != Token::Kind::kEnd && !Is("}")) {
      if (Accept(";")) continue;
      if (Accept("import")) {
        DB_TRY(Import());
      } else if (Accept("namespace")) {
        DB_ASSIGN(const NameSyntax name, QualifiedName("a namespace's name"));
        const auto within = [&](const std::string& parent) {
          return parent.empty() ? name.text : parent + "." + name.text;
        };
        if (Accept("{")) {
          DB_TRY(Block(within(name_space), depth + 1));
          DB_TRY(Expect("}"));
        } else {
          DB_TRY(Expect(";"));
          name_space = within(outer);
        }
      } else {
        DB_TRY(
            TopLevel(file_.declarations.emplace_back(DeclarationSyntax{.name_space = name_space})));
      }
    }
    return {};
  }

  Status Import() {
    if (Peek().kind != Token::Kind::kString) return Expected("a file's name in double quotes");
    const Token& path = Take();
    file_.imports.push_back({path.text, path.at});
    return Expect(";");
  }

  Status TopLevel(DeclarationSyntax& declaration) {
    static const std::vector<std::string> kKeywords = {"class", "enum", "flags", "union", "asset"};
    DB_TRY(Annotations(declaration.annotations));
    DB_ASSIGN(const NameSyntax keyword, Word("a declaration"));
    if (std::ranges::find(kKeywords, keyword.text) == kKeywords.end()) {
      return UnknownWord(keyword, "a kind of declaration", kKeywords);
    }
    declaration.keyword = keyword.text;
    DB_ASSIGN(declaration.name, Word("a name"));
    if (keyword.text == "asset") return Asset(declaration);
    if (keyword.text == "class" && Accept(":")) {
      DB_ASSIGN(declaration.base, QualifiedName("a base class"));
    }
    DB_TRY(Expect("{"));
    if (keyword.text == "enum" || keyword.text == "flags") return Values(declaration);
    return Fields(declaration);
  }

  Status MemberEnd(MemberSyntax& member) {
    DB_TRY(Annotations(member.annotations));
    if (Accept("=")) {
      DB_ASSIGN(member.value, Value());
    }
    return Annotations(member.annotations);
  }

  Status Values(DeclarationSyntax& declaration) {
    while (!Accept("}")) {
      MemberSyntax& member = declaration.members.emplace_back();
      DB_TRY(Annotations(member.annotations));
      DB_ASSIGN(member.name, Word("a value's name"));
      DB_TRY(MemberEnd(member));
      if (!Accept(",") && !Is("}")) return Expected("',' or '}'");
    }
    return {};
  }

  Result<Scope> ScopeLabel() {
    DB_ASSIGN(const NameSyntax name, Word("a scope"));
    DB_TRY(Expect(":"));
    if (name.text == "all") return Scope::kAll;
    if (name.text == "editor") return Scope::kEditor;
    if (name.text == "server") return Scope::kServer;
    return UnknownWord(name, "a scope", {"editor", "server", "all"});
  }

  Status Fields(DeclarationSyntax& declaration) {
    Scope scope = Scope::kAll;
    while (!Accept("}")) {
      if (Peek().kind == Token::Kind::kEnd) return Expected("'}'");
      if (declaration.keyword == "class" && Accept("scope")) {
        DB_ASSIGN(scope, ScopeLabel());
        continue;
      }
      MemberSyntax& member = declaration.members.emplace_back(MemberSyntax{.scope = scope});
      DB_TRY(Annotations(member.annotations));
      DB_ASSIGN(member.type, TypePhrase());
      DB_ASSIGN(member.name, Word("a field's name"));
      DB_TRY(MemberEnd(member));
      DB_TRY(Expect(";"));
    }
    return {};
  }

  Status Asset(DeclarationSyntax& asset) {
    DB_TRY(Expect("="));
    if (Peek().kind != Token::Kind::kNumber) return Expected("a type id such as 0x100");
    DB_ASSIGN(asset.id, Value());
    DB_TRY(Expect("{"));
    DB_ASSIGN(asset.base, QualifiedName("the root class"));
    while (!Accept("}")) {
      DB_TRY(Expect(";"));
      if (!Is("}")) DB_TRY(AssetClause(asset));
    }
    return {};
  }

  Status AssetClause(DeclarationSyntax& asset) {
    DB_ASSIGN(const NameSyntax clause, Word("'}'"));
    if (clause.text == "package") {
      asset.package = true;
      while (Is("ships") || Is("key")) {
        NameSyntax& field = Take().text == "ships" ? asset.ships : asset.key;
        DB_ASSIGN(field, Word("a field's name"));
      }
      return {};
    }
    if (clause.text != "specializes" && clause.text != "dependson") {
      return UnknownWord(clause, "a clause of an asset", {"specializes", "dependson", "package"});
    }
    std::vector<NameSyntax>& names =
        clause.text == "dependson" ? asset.depends_on : asset.specializes;
    do {
      DB_ASSIGN(names.emplace_back(), QualifiedName("a name"));
    } while (Accept(","));
    return {};
  }

  FileSyntax file_;
};

}  // namespace

Result<FileSyntax> ParseSchemaFile(ByteView bytes) {
  DB_ASSIGN(std::vector<Token> tokens, Tokenize(bytes));
  return Parser(std::move(tokens)).File();
}

}  // namespace databuild::schema
