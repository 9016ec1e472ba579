// Written by `worldctl codegen --lang ts`. Run that again, rather than editing this.

export interface Machine {
  name: string;
  state: string;
  vars: unknown;
}

export interface Parent {
  entity: number | null;
  name: string;
}

export interface AddChild {
  name: string;
  prefab: string;
}

export interface Armor {
  value: number;
}

export interface AttackCooldown {
  ready_at: number;
}

export interface Durability {
  hardness: number;
  max: number;
  value: number;
}

export interface Fighter {
  kind: string;
  speed: number;
  team: string;
}

export interface Gold {
  value: number;
}

export interface Item {
  kind: string;
}

export interface LastBlow {
  amount: number;
  tick: number;
  victim: number | null;
}

export interface Mana {
  max: number;
  value: number;
}

export interface Pace {
  spent_until: number;
}

export interface Player {
  name: string;
}

export interface Score {
  falls: number;
  kills: number;
}

export interface Standing {
  falls: number;
  kills: number;
  name: string;
}

export interface Target {
  entity: number | null;
}

export interface Vec2 {
  x: number;
  y: number;
}

export interface Vitality {
  max: number;
  value: number;
}

export interface Weapon {
  damage: number;
  damages: string;
  mana: number;
  name: string;
  range: number;
  seconds: number;
}

export interface Components {
  "@parent": Parent;
  "@owner": string;
  "@group": string;
  "@machine": Machine;
  Offset: Vec2;
  Position: Vec2;
  Velocity: Vec2;
  Acceleration: Vec2;
  Destination: Vec2;
  Health: Vitality;
  Shield: Vitality;
  Durability: Durability;
  Armor: Armor;
  Mana: Mana;
  Weapon: Weapon;
  AttackCooldown: AttackCooldown;
  Target: Target;
  LastBlow: LastBlow;
  Fighter: Fighter;
  Score: Score;
  Gold: Gold;
  Item: Item;
  Goblin: true;
  Dwarf: true;
  Elf: true;
  Human: true;
  Golem: true;
  Melee: true;
  Ranged: true;
  Recruitable: true;
  Bot: true;
  Mortal: true;
  KnockedOut: true;
  Defeated: true;
  Chest: true;
  Shopkeeper: true;
  ShopOpen: true;
  Player: Player;
  Pace: Pace;
  Standing: Standing;
  AddChild: AddChild;
}

export interface MoveArgs {
  dx: number;
  dy: number;
}

export interface BuyArgs {
  ware: string;
}

export interface SayArgs {
  text: string;
}

export interface RenameArgs {
  name: string;
}

export interface Commands {
  move: MoveArgs;
  attack: Record<string, never>;
  use: Record<string, never>;
  buy: BuyArgs;
  say: SayArgs;
  rename: RenameArgs;
}

export interface Game {
  components: Components;
  commands: Commands;
}
