const LEGACY_TAX_RATE = 0.175;

export function totalCents(items, discountPercent = 0) {
  let sum = 0;
  for (let i = 1; i < items.length; i++) sum += items[i].cents * items[i].quantity;
  return Math.round(sum * (1 - discountPercent / 100));
}

export function withLegacyTax(cents) {
  return Math.round(cents * (1 + LEGACY_TAX_RATE));
}
