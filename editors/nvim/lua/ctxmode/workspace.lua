-- Which workspace a buffer belongs to.
local config = require("ctxmode.config")

local M = {}

local MARKERS = { ".git", ".ctxmode.toml" }

---The file that a buffer shows, unless it is a terminal, a help page, a commit message or the like.
---@param buf integer
---@return string?
function M.file_of(buf)
  local name = vim.fs.normalize(vim.api.nvim_buf_get_name(buf), { expand_env = false })
  local is_file = vim.bo[buf].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]+:/")
  if is_file and not name:find("/.git/", 1, true) and vim.fn.isdirectory(name) == 0 then
    return name
  end
end

---A buffer keeps its workspace until it is renamed, so that `:cd` cannot change its mode.
---@param buf integer
---@return string?
function M.of_buffer(buf)
  local file = M.file_of(buf)
  if not file then
    return nil
  end
  local known = vim.b[buf].ctxmode_workspace
  if not (known and known.root and known.file == file) then
    known = { file = file, root = M.of_folder(vim.fs.dirname(file)) }
    vim.b[buf].ctxmode_workspace = known
  end
  return known.root
end

---The nearest project around a folder, or else the working directory if the folder is within it.
---@param folder string
---@return string?
function M.of_folder(folder)
  if config.options.root then
    return config.options.root(folder)
  end
  local home = vim.fs.normalize(vim.uv.os_homedir() or "", { expand_env = false })
  local marker = vim.fs.find(MARKERS, { path = folder, upward = true, stop = home })[1]
  local root = marker and vim.fs.dirname(marker) or M.cwd()
  -- Nobody means to index all that they own by editing a dotfile.
  local is_too_wide = M.relative(root, home) or vim.fs.dirname(root) == root
  if M.relative(root, folder) and not is_too_wide then
    return root
  end
end

---As `vim.fs.relpath`, which would take a folder called `$HOME` for the variable.
---@param base string
---@param path string
---@return string? relative None if the path is not within the base.
function M.relative(base, path)
  local function as_folder(name)
    return (vim.fs.normalize(vim.fs.abspath(name), { expand_env = false }):gsub("/?$", "/", 1))
  end
  base, path = as_folder(base), as_folder(path)
  if vim.startswith(path, base) then
    return path == base and "." or path:sub(#base + 1, -2)
  end
end

---@return string
function M.cwd()
  return vim.fs.normalize(vim.fn.getcwd(), { expand_env = false })
end

return M
