#include "stablehlo/vhlo/Tables.h"

#include "stablehlo/Limits.h"
#include "stablehlo/reading/CheckText.h"
#include "stablehlo/reading/RespellText.h"

#include "mlir/AsmParser/AsmParser.h"

using namespace mlir;

namespace faltung::stablehlo::vhlo {
namespace {

enum Section { Strings, Dialects, Encodings, EncodingIndex, Code, Properties = 8, SectionCount };

/// Parses an entry that has no binary encoding. A failure is reported as the artifact's fault.
template <typename Value, typename Parse>
Value parseEntry(Cursor &cursor, MLIRContext &context, Parse parse) {
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  StringRef text = cursor.terminatedString();
  return failed(checkText(text, "", context)) ? Value() : parse(respellText(text, context));
}

} // namespace

Tables::Tables(Cursor file, MLIRContext &context) : builder(&context), code(file.part(0)) {
  SmallVector<Cursor> sections(SectionCount, code);
  while (file.hasMore()) {
    auto [identifier, contents] = file.section();
    if (Cursor *section = file.lookUp(sections, identifier))
      *section = contents;
  }
  code = sections[Code];
  readStrings(sections[Strings]);
  readDialects(sections[Dialects]);
  readEntries(sections[EncodingIndex], sections[Encodings]);
  if (Cursor lists = sections[Properties]; lists.hasMore())
    for (uint64_t left = lists.count(); left != 0; --left)
      propertyLists.push_back(lists.part(lists.number()));
}

void Tables::readStrings(Cursor section) {
  std::vector<uint64_t> sizes(section.count());
  for (uint64_t &size : llvm::reverse(sizes))
    size = section.number();
  for (uint64_t size : sizes) {
    strings.push_back(section.bytes(size - 1));
    section.byte();
  }
}

void Tables::readDialects(Cursor section) {
  auto flaggedString = [&] {
    auto [index, flag] = section.flaggedNumber();
    const StringRef *text = section.lookUp(strings, index);
    return std::pair(text ? *text : "", flag);
  };
  for (uint64_t left = section.count(); left != 0; --left) {
    auto [name, hasVersion] = flaggedString();
    dialects.push_back(name);
    if (hasVersion)
      section.section();
  }
  opNames.reserve(section.count());
  while (section.hasMore())
    if (const StringRef *dialect = section.lookUp(dialects, section.number()))
      for (uint64_t left = section.count(); left != 0; --left)
        opNames.push_back({*dialect, flaggedString().first});
}

void Tables::readEntries(Cursor index, Cursor encodings) {
  uint64_t attributeCount = index.count();
  typeEntries.reserve(index.count());
  while (index.hasMore()) {
    const StringRef *dialect = index.lookUp(dialects, index.number());
    for (uint64_t left = index.count(); left != 0; --left) {
      auto [size, isBinary] = index.flaggedNumber();
      if (attributeEntries.size() < attributeCount)
        attributeEntries.push_back({*dialect, encodings.part(size), isBinary});
      else
        typeEntries.push_back({*dialect, encodings.part(size), isBinary});
    }
  }
}

template <typename Value>
Value Tables::resolve(Entry<Value> *entry, Value standIn) {
  if (!entry)
    return standIn;
  if (entry->value)
    return entry->value;
  Cursor cursor = entry->encoding;
  // This also ends an entry that contains itself.
  if (++depth > maxNesting)
    cursor.fail("its attributes are nested more than " + Twine(maxNesting) + " levels deep");
  else
    entry->value = decode(*entry, cursor);
  --depth;
  if (!entry->value)
    cursor.fail("it has an attribute or type of the dialect '" + entry->dialect.take_front(40) +
                "' that is unknown or damaged");
  return cursor.ok() ? entry->value : standIn;
}

Attribute Tables::decode(const Entry<Attribute> &entry, Cursor &cursor) {
  MLIRContext *context = builder.getContext();
  if (!entry.isBinary)
    return parseEntry<Attribute>(cursor, *context,
                                 [&](StringRef text) { return parseAttribute(text, context); });
  if (entry.dialect == "builtin")
    return decodeBuiltinAttribute(*this, cursor);
  if (entry.dialect == "sdy")
    return decodeSdyAttribute(*this, cursor);
  return entry.dialect == "vhlo" ? decodeVhloAttribute(*this, cursor) : nullptr;
}

Type Tables::decode(const Entry<Type> &entry, Cursor &cursor) {
  MLIRContext *context = builder.getContext();
  if (!entry.isBinary)
    return parseEntry<Type>(cursor, *context,
                            [&](StringRef text) { return parseType(text, context); });
  if (entry.dialect == "builtin")
    return decodeBuiltinType(*this, cursor);
  return entry.dialect == "vhlo" ? decodeVhloType(*this, cursor) : nullptr;
}

StringRef Tables::string(Cursor &cursor) {
  const StringRef *text = cursor.lookUp(strings, cursor.number());
  return text ? *text : "";
}

Tables::OpName Tables::opName(Cursor &cursor) {
  const OpName *name = cursor.lookUp(opNames, cursor.number());
  return name ? *name : OpName();
}

Cursor Tables::properties(Cursor &cursor) {
  const Cursor *list = cursor.lookUp(propertyLists, cursor.number());
  return list ? *list : cursor;
}

Attribute Tables::attributeAt(Cursor &cursor, uint64_t index) {
  return resolve<Attribute>(cursor.lookUp(attributeEntries, index), builder.getUnitAttr());
}

Type Tables::typeAt(Cursor &cursor, uint64_t index) {
  return resolve<Type>(cursor.lookUp(typeEntries, index), builder.getF32Type());
}

Attribute Tables::optionalAttribute(Cursor &cursor) {
  auto [index, isPresent] = cursor.flaggedNumber();
  return isPresent ? attributeAt(cursor, index) : nullptr;
}

StringAttr Tables::stringAttribute(Cursor &cursor) {
  if (auto text = dyn_cast<StringAttr>(attribute(cursor)))
    return text;
  cursor.fail("it has something else where a name belongs");
  return builder.getStringAttr("?");
}

Location Tables::location(Cursor &cursor) {
  if (auto place = dyn_cast<LocationAttr>(attribute(cursor)))
    return place;
  cursor.fail("it has something else where a location belongs");
  return builder.getUnknownLoc();
}

SmallVector<Attribute> Tables::attributes(Cursor &cursor) {
  SmallVector<Attribute> list;
  for (uint64_t left = cursor.count(); left != 0 && cursor.ok(); --left)
    list.push_back(attribute(cursor));
  return list;
}

SmallVector<Type> Tables::types(Cursor &cursor) {
  SmallVector<Type> list;
  for (uint64_t left = cursor.count(); left != 0 && cursor.ok(); --left)
    list.push_back(type(cursor));
  return list;
}

} // namespace faltung::stablehlo::vhlo
