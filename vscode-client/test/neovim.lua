-- Uses the documented set-up as a person would, and prints what they would see as JSON.
dofile(arg[1])

local function wait(what, condition)
  assert(vim.wait(120000, condition, 50), "gave up waiting for " .. what)
end

local function client()
  return vim.lsp.get_clients({ bufnr = 0, name = "backstory" })[1]
end

local function edit(file, text)
  vim.cmd.edit(file)
  wait("the server", function()
    return client() and client().initialized
  end)
  assert(vim.fn.search(text, "cw") > 0, text .. " is not in " .. file)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local seen = {}

edit("courier/retry.py", "random.uniform")
wait("the indexes", function()
  local status = client():request_sync("backstory/status", vim.empty_dict(), 120000).result
  return status.keywords == "ready" and status.vectors == "ready"
end)

vim.cmd.normal("K")
wait("the hover", function()
  return vim.b.lsp_floating_preview ~= nil
end)
seen.hover = text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))

vim.cmd("Backstory why is the database locked")
wait("the quickfix list", function()
  return #vim.fn.getqflist() > 0
end)
seen.hit = vim.fn.getqflist()[1].text
vim.cmd("cfirst")
seen.transcript = { text = text_of(0), readonly = vim.bo.readonly }

edit("NOTES.md", "Why do retries")
vim.ui.select = function(actions, _, choose)
  choose(actions[1], 1)
end
vim.cmd.normal("gra")
wait("the insertion", function()
  return vim.bo.modified
end)
seen.note = text_of(0)
seen.servers = #vim.lsp.get_clients({ name = "backstory" })

io.stdout:write(vim.json.encode(seen))
