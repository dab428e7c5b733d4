label_shift:
  datasets: [cifar10-ferrer, cifar100-ferrer]
  networks_folder: networks
  networks_address: https://example.org/{name}
  designs:
    cifar10-ferrer: {sizes: [2000], shifts: {dirichlet: [0.1]}, headline: [dirichlet]}
    cifar100-ferrer: {sizes: [7000], shifts: {dirichlet: [0.1]}, headline: [dirichlet]}
    own: {sizes: [500], shifts: {dirichlet: [0.1]}, headline: [dirichlet]}
natural:
  tables:
    shop: {file: sales.csv, label: bought, period: month, drop: [id]}
    wards: {file: wards.csv, site: hospital}
