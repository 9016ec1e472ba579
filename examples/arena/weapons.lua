-- Values for the component Weapon.

---@class Weapon
---@field name string
---@field damages string
---@field damage integer
---@field range number
---@field seconds number
---@field mana integer

---@type table<string, Weapon>
return {
  fists = { name = "Fists", damages = "Health", damage = 6, range = 2.5, seconds = 0.6, mana = 0 },
  dagger = { name = "Dagger", damages = "Health", damage = 9, range = 2.5, seconds = 0.5, mana = 0 },
  sword = { name = "Sword", damages = "Health", damage = 16, range = 3.5, seconds = 0.8, mana = 0 },
  boulder = { name = "Boulder", damages = "Health", damage = 30, range = 4, seconds = 1.8, mana = 0 },
  mace = { name = "Mace", damages = "Shield", damage = 18, range = 3, seconds = 1, mana = 0 },
  pick = { name = "Pick", damages = "Durability", damage = 18, range = 3, seconds = 0.9, mana = 0 },
  sling = { name = "Sling", damages = "Health", damage = 8, range = 10, seconds = 1, mana = 0 },
  bow = { name = "Bow", damages = "Health", damage = 12, range = 14, seconds = 1.2, mana = 0 },
  staff = { name = "Staff", damages = "Health", damage = 24, range = 12, seconds = 1.4, mana = 10 },
}
