-- Runs the configuration of docs/editors.md, exactly as it is printed there, on a copy of the example workspace,
-- beside the rust-analyzer that RUST_ANALYZER names.
local page = table.concat(vim.fn.readfile('docs/editors.md'), '\n')
assert(loadstring(page:match('```lua\n(.-)```')))()

local workspace = vim.fn.tempname() .. ' bänk'
vim.fn.mkdir(workspace)
local copy = { 'cp', '-R', 'Cargo.toml', 'Cargo.lock', 'mimir.toml', 'ledger', 'teller', workspace }
assert(vim.system(copy, { cwd = 'examples/bank' }):wait().code == 0)
vim.env.CARGO_TARGET_DIR = nil

-- While the file `hold-mimir` or `hold-other` exists, this keeps that server's cargo busy, and its lock taken.
local build_script = [[
fn main() {
    println!("cargo:rerun-if-changed=../ledger/src/lib.rs");
    let ours = std::env::var("OUT_DIR").unwrap().contains("/target/mimir/");
    let who = if ours { "mimir" } else { "other" };
    while std::path::Path::new(&format!("../hold-{who}")).exists() {
        std::fs::write(format!("../held-{who}"), "").unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}]]
vim.fn.writefile(vim.split(build_script, '\n'), workspace .. '/teller/build.rs')

local peer = {}
vim.lsp.config('rust_analyzer', {
  cmd = { assert(vim.env.RUST_ANALYZER) },
  filetypes = { 'rust' },
  root_dir = workspace,
  settings = { ['rust-analyzer'] = { cachePriming = { enable = false } } },
  capabilities = {
    experimental = { serverStatusNotification = true, commands = { commands = { 'rust-analyzer.runSingle' } } },
  },
  handlers = { ['experimental/serverStatus'] = function(_, status) peer.ready = status.quiescent end },
  commands = {
    ['rust-analyzer.runSingle'] = function(command)
      local run = command.arguments[1].args
      local words = vim.iter({ 'cargo', run.cargoArgs, '--', run.executableArgs }):flatten():totable()
      vim.system(words, { cwd = run.workspaceRoot }, function(done) peer.ran = done.stdout end)
    end,
  },
  on_attach = function(_, buffer) vim.lsp.codelens.enable(true, { bufnr = buffer }) end,
})
vim.lsp.enable('rust_analyzer')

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

-- Saves a line after the deposit, and then waits for something while one server's cargo is held up.
local function while_held(who, line, expect)
  vim.fn.writefile({}, workspace .. '/hold-' .. who)
  go_to('ledger/src/lib.rs', 'self.post("cash", to, amount)')
  vim.fn.append(vim.fn.line('.') + 1, line)
  vim.cmd('silent write')
  wait_for('cargo held: ' .. who, function() return vim.uv.fs_stat(workspace .. '/held-' .. who) end)
  expect()
  vim.fn.delete(workspace .. '/hold-' .. who)
end

go_to('ledger/src/lib.rs', 'post(&mut self')
same(quickfix(function() run_lens('^2 callers') end), { 'self.post(from, to, amount);', 'self.post("cash", to, amount);' })

local titles = vim.iter(vim.lsp.codelens.get({ bufnr = 0 })):map(function(entry) return entry.lens.command end)
same(titles:find(function(command) return command.title:find('^reaches') or command.title:find('^%d+ test') end), nil)

-- A first index shows lenses before dispatch has found the targets of a dyn call. Until then they are marked.
wait_for_lens('^2 callers$')
wait_for('rust-analyzer ready', function() return peer.ready end)
go_to('ledger/src/lib.rs', 'record(')
local record = 'fn record(&mut self, entry: &str) {'
same(quickfix(vim.lsp.buf.implementation), { record, record, record, record })
same(quickfix(function() vim.cmd.normal('gri') end), { record, record })

go_to('ledger/src/lib.rs', 'post(&mut self')
vim.lsp.buf.hover()
wait_for('both hovers', function() return buffer_with('fn post%(.*' .. ('%x'):rep(16)) or buffer_with(('%x'):rep(16) .. '.*fn post%(') end)

go_to('ledger/src/lib.rs', 'post(&mut self')
vim.ui.select = function() error('the call hierarchy asked which server to take') end
same(quickfix(vim.lsp.buf.incoming_calls), { 'transfer', 'deposit' })

-- The call comes after text whose length differs in each encoding.
local added = '    pub fn tip(&mut self) { let to = "é😀"; self.post("cash", to, Money(1)); }'
while_held('other', added, function()
  go_to('ledger/src/lib.rs', 'post(&mut self')
  same(quickfix(function() run_lens('^3 callers') end)[3], vim.trim(added))
  same(vim.fn.getqflist()[3].col, (added:find('post')))
end)

while_held('mimir', '    fn never_called() {}', function()
  wait_for("a warning from rust-analyzer's cargo check", function()
    return vim.iter(vim.diagnostic.get()):any(function(found) return found.message:find('never_called') end)
  end)
end)

go_to('teller/src/main.rs', 'fn main')
wait_for('the finding of a gate', function()
  return vim.iter(vim.diagnostic.get()):any(function(found) return found.message:find('balances change only') end)
end)

go_to('ledger/tests/transfers.rs', 'amounts_print')
run_lens('Run Test')
wait_for("rust-analyzer's test passing", function() return peer.ran and peer.ran:find('1 passed') end)

local client = vim.lsp.get_clients({ name = 'mimir' })[1]
client:notify('workspace/didChangeConfiguration', { settings = { mimir = { lens = { tests = true } } } })
go_to('ledger/src/account.rs', 'freeze(')
run_lens('^1 test')
wait_for('one test passing', function() return buffer_with('test result: ok. 1 passed') end)

client:stop()
wait_for('the server stop', function() return not vim.lsp.get_client_by_id(client.id) end)
