#pragma once

#include <string>
#include <string_view>

namespace gradus::lab {

// Writes a page that needs no other file. In web/`html`, each /*NAME*/ becomes that file of web/,
// and /*data*/ becomes `json`.
void write_page(const std::string& path, std::string_view html, std::string_view json);

}  // namespace gradus::lab
