// Results go to standard output; progress, notes and errors to standard error.
#pragma once

#include <string>

namespace faltung::tool {

/// Throws if standard output is full or closed.
void printResult(const std::string &text);

/// Adds a newline.
void printMessage(const std::string &text);

/// Prints a line of results, unless the file `output` is standard output: then it is a message.
void printBeside(const std::string &output, const std::string &line);

/// Shows what the command is doing, on one line, if standard error is a terminal and the work has
/// taken more than a second. An empty status hides the line.
void showStatus(const std::string &status);

/// Such as "42 s", "3 min 5 s" or "1 h 20 min".
std::string describeDuration(double seconds);

} // namespace faltung::tool
