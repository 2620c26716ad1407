-- Runs the configuration of docs/editors.md, exactly as it is printed there, on a copy of the example workspace.
local page = table.concat(vim.fn.readfile('docs/editors.md'), '\n')
assert(loadstring(page:match('```lua\n(.-)```')))()

local workspace = vim.fn.tempname() .. ' bänk'
vim.fn.mkdir(workspace)
local copy = { 'cp', '-R', 'Cargo.toml', 'Cargo.lock', 'mimir.toml', 'ledger', 'teller', workspace }
assert(vim.system(copy, { cwd = 'examples/bank' }):wait().code == 0)
vim.env.CARGO_TARGET_DIR = nil

local function wait_for(what, probe)
  local found
  local function ready()
    found = probe()
    return found
  end
  assert(vim.wait(1000 * tonumber(vim.env.MIMIR_PATIENCE or 180), ready, 20), 'never saw ' .. what)
  io.stdout:write('ok ', what, '\n')
  return found
end

local function same(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. ' is not ' .. vim.inspect(expected))
end

local function go_to(file, text)
  vim.cmd('silent only')
  vim.api.nvim_set_current_buf(vim.fn.bufadd(workspace .. '/' .. file))
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text .. ' is not in ' .. file)
end

local function wait_for_lens(pattern)
  wait_for('the lens ' .. pattern, function()
    vim.cmd.redraw()
    return vim.iter(vim.lsp.codelens.get({ bufnr = 0 })):any(function(entry)
      local lens = entry.lens
      return lens.range.start.line == vim.fn.line('.') - 1 and lens.command and lens.command.title:find(pattern)
    end)
  end)
end

-- Presses the key, and answers Neovim's question if the line has several lenses.
local function run_lens(pattern)
  wait_for_lens(pattern)
  vim.ui.select = function(items, options, choose)
    choose(vim.iter(items):find(function(item) return options.format_item(item):find(pattern) end))
  end
  vim.cmd.normal('grx')
end

local function quickfix(action)
  local source = vim.api.nvim_get_current_win()
  vim.fn.setqflist({}, 'f')
  action()
  wait_for('a quickfix list', function() return #vim.fn.getqflist() > 0 end)
  vim.api.nvim_set_current_win(source)
  return vim.tbl_map(function(item) return vim.trim(item.text) end, vim.fn.getqflist())
end

local function buffer_with(text)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false)):find(text)
  end)
end

go_to('ledger/src/lib.rs', 'post(&mut self')
same(quickfix(function() run_lens('^2 callers') end), { 'self.post(from, to, amount);', 'self.post("cash", to, amount);' })

go_to('ledger/src/lib.rs', 'record(')
local record = 'fn record(&mut self, entry: &str) {'
same(quickfix(vim.lsp.buf.implementation), { record, record })

go_to('ledger/src/lib.rs', 'post(&mut self')
vim.lsp.buf.hover()
wait_for('a fingerprint in the hover', function() return buffer_with(('%x'):rep(16)) end)

-- The call comes after text whose length differs in each encoding.
go_to('ledger/src/lib.rs', 'self.post("cash"')
local added = '    pub fn tip(&mut self) { let to = "é😀"; self.post("cash", to, Money(1)); }'
vim.fn.append(vim.fn.line('.') + 1, added)
vim.cmd('silent write')
go_to('ledger/src/lib.rs', 'post(&mut self')
same(quickfix(function() run_lens('^3 callers') end)[3], vim.trim(added))
same(vim.fn.getqflist()[3].col, (added:find('post')))

go_to('teller/src/main.rs', 'fn main')
wait_for('the finding of a gate', function()
  return vim.iter(vim.diagnostic.get()):any(function(found) return found.message:find('balances change only') end)
end)

go_to('ledger/src/account.rs', 'freeze(')
run_lens('^1 test')
wait_for('one test passing', function() return buffer_with('test result: ok. 1 passed') end)

local client = vim.lsp.get_clients({ name = 'mimir' })[1]
client:stop()
wait_for('the server stop', function() return not vim.lsp.get_client_by_id(client.id) end)
