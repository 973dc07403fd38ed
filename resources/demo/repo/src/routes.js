export const routes = {
  'GET /api/products': () => [{ id: 1, name: 'Fanfold paper', price: 12 }],
  'POST /api/orders': () => ({ status: 'accepted' }),
};
