-- What the user has before them, in the protocol's terms.
local server = require("ctxmode.server")
local workspace = require("ctxmode.workspace")

local M = {}

---@class ctxmode.Place
---@field root? string
---@field buf? integer
---@field win? integer

---@type table<integer, integer> When each buffer was last entered. Neovim's own is in seconds.
local used_at = {}
local clock = 0

---@param buf integer
function M.note_use(buf)
  clock = clock + 1
  used_at[buf] = clock
end

---Where the user is. From a chat, a terminal or a list, that is the last used file in sight.
---@return ctxmode.Place
function M.place()
  local current = vim.api.nvim_get_current_win()
  local previous = vim.fn.win_getid(vim.fn.winnr("#"))
  local best, best_rank = nil, -1
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local buf = vim.api.nvim_win_get_buf(win)
    local rank = win == current and math.huge
      or (used_at[buf] or 0) + (win == previous and 0.5 or 0)
    if rank > best_rank and workspace.file_of(buf) then
      best, best_rank = win, rank
    end
  end
  local buf = best and vim.api.nvim_win_get_buf(best)
  local root = buf and workspace.of_buffer(buf) or workspace.of_folder(workspace.cwd())
  return { root = root, buf = buf, win = best }
end

---@param buf integer
---@param row integer From zero.
---@param byte integer From zero. One past the line's end stands for its end.
---@return lsp.Position
function M.position(buf, row, byte)
  local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ""
  local character = vim.str_utfindex(line, server.ENCODING, math.min(byte, #line), false)
  return { line = row, character = character }
end

---@param first integer From one.
---@param last integer
---@return lsp.Range
function M.whole_lines(first, last)
  return { start = { line = first - 1, character = 0 }, ["end"] = { line = last, character = 0 } }
end

---The current buffer's text between two marks. A block counts from corner to corner.
---@param from string
---@param to string
---@param kind string As `visualmode()` gives it.
---@return lsp.Range
function M.selection(from, to, kind)
  local rows = vim.fn.getregionpos(vim.fn.getpos(from), vim.fn.getpos(to), { type = kind })
  local first, last = rows[1][1], rows[#rows][2]
  if kind == "V" then
    return M.whole_lines(first[2], last[2])
  end
  return {
    start = M.position(0, first[2] - 1, math.max(first[3] - 1, 0)),
    ["end"] = M.position(0, last[2] - 1, last[3]),
  }
end

---@param place ctxmode.Place
---@return ctxmode.Params
function M.cursor(place)
  local row, byte = unpack(vim.api.nvim_win_get_cursor(place.win))
  local mode = vim.fn.mode()
  local is_selecting = place.win == vim.api.nvim_get_current_win() and mode:find("^[vV\22]")
  return {
    textDocument = { uri = vim.uri_from_bufnr(place.buf) },
    position = M.position(place.buf, row - 1, byte),
    selection = is_selecting and M.selection("v", ".", mode) or nil,
  }
end

---The workspace's listed buffers: those in sight, then the rest, each with the last used first.
---@param root string?
---@return lsp.TextDocumentIdentifier[]
function M.tabs(root)
  local visible = vim.fn.tabpagebuflist()
  local buffers = vim.tbl_filter(function(info)
    return root ~= nil and workspace.of_buffer(info.bufnr) == root
  end, vim.fn.getbufinfo({ buflisted = 1 }))
  local function rank(info)
    return (vim.list_contains(visible, info.bufnr) and clock + 1 or 0) + (used_at[info.bufnr] or 0)
  end
  table.sort(buffers, function(a, b)
    return rank(a) > rank(b) or (rank(a) == rank(b) and a.bufnr < b.bufnr)
  end)
  return vim.tbl_map(function(info)
    return { uri = vim.uri_from_bufnr(info.bufnr) }
  end, buffers)
end

---@param buf integer
---@return lsp.Diagnostic[]
function M.diagnostics(buf)
  return vim.tbl_map(function(found)
    return {
      range = {
        start = M.position(buf, math.max(found.lnum, 0), math.max(found.col, 0)),
        ["end"] = M.position(buf, math.max(found.end_lnum, 0), math.max(found.end_col, 0)),
      },
      message = found.message,
      severity = found.severity,
    }
  end, vim.diagnostic.get(buf))
end

return M
